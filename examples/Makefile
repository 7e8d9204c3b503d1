# Rebuilds the tables of both papers, and the shipped models. docs/papers.md is the manual.
#
#   make -f examples/Makefile -j2 DATA=data                       build/tables.md and build/roc.png
#   make -f examples/Makefile DATA=data stroke.cct='--reach 2'    reruns cct and what follows it
#   make -f examples/Makefile DATA=data retrain                   build/models/
#
# Needs GNU Make 4.2, and the environment that holds scenetext on the PATH.

DATA ?= data
BUILD ?= build
PYTHON ?= python3
SCRIPTS := $(dir $(lastword $(MAKEFILE_LIST)))tables

ifneq ($(words $(DATA) $(BUILD)),2)
$(error make cannot take a space in DATA or BUILD; name a link to the folder)
endif
ifeq ($(wildcard $(DATA)/.),)
$(error DATA=$(DATA) is not a folder; docs/papers.md says what it should hold)
endif

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: tables retrain FORCE

tables: $(BUILD)/tables.md

include $(SCRIPTS)/data.mk $(SCRIPTS)/retrain.mk

DEFAULTS := $(shell $(PYTHON) $(SCRIPTS)/defaults.py)
ifneq ($(.SHELLSTATUS),0)
$(error $(PYTHON) cannot import scenetext; activate its environment, or set PYTHON)
endif

defaults = $(patsubst $1:%,%,$(filter $1:%,$(DEFAULTS)))

# A run is one recipe on one data set, and has the folder BUILD/SET/RECIPE.
runs = $(foreach set,$(filter $2,$(SETS)),$(BUILD)/$(set)/$1-paper $(BUILD)/$(set)/$1)
STROKE := $(call runs,stroke,validation icdar2011 icdar2013)
COLD := $(call runs,cold,icdar2013 svt icdar2015 video)
VALIDATION := $(call runs,stroke,validation)
TESTS := $(filter-out $(VALIDATION),$(STROKE)) $(COLD)
STROKE_STAGES := swt sce gradfeat svm-filter cct group-lines cnn-verify
COLD_STAGES := cold rf-filter group-lines rf-lines
recipe = $(notdir $(@D))
set = $(notdir $(patsubst %/,%,$(dir $(@D))))

# Flags for a stage come from the variable RECIPE.STAGE: the stage of 4-svm-filter.jsonl in
# a run of `stroke` reads stroke.svm-filter.
step = $(basename $(@F))
stage = $(patsubst $(firstword $(subst -, ,$(step)))-%,%,$(step))
flags = $($(recipe).$(stage))
output = --timing $(flags) -o $@
images = $($(set).inputs) --ignore-exif --recipe $(recipe)

FLAG_NAMES := $(foreach name,stroke stroke-paper,$(STROKE_STAGES:%=$(name).%)) \
	$(foreach name,cold cold-paper,$(COLD_STAGES:%=$(name).%))
FLAGGED := $(sort $(filter stroke.% stroke-paper.% cold.% cold-paper.%,$(.VARIABLES)))
ifneq ($(filter-out $(FLAG_NAMES),$(FLAGGED)),)
$(error $(filter-out $(FLAG_NAMES),$(FLAGGED)) names no stage; choose from $(FLAG_NAMES))
endif

# The stroke paper

$(STROKE:=/1-swt.jsonl): %/1-swt.jsonl: %/1-swt.settings
	scenetext swt $(images) $(output)

$(STROKE:=/2-sce.jsonl): %/2-sce.jsonl: %/1-swt.jsonl %/2-sce.settings
	scenetext sce $< $(output)

$(STROKE:=/3-gradfeat.jsonl): %/3-gradfeat.jsonl: %/2-sce.jsonl %/3-gradfeat.settings
	scenetext gradfeat $< $(output)

$(STROKE:=/4-svm-filter.jsonl): %/4-svm-filter.jsonl: %/3-gradfeat.jsonl %/4-svm-filter.settings
	scenetext svm-filter $< $(output)

$(STROKE:=/5-cct.jsonl): %/5-cct.jsonl: %/4-svm-filter.jsonl %/5-cct.settings
	scenetext cct $< $(output)

$(STROKE:=/6-group-lines.jsonl): %/6-group-lines.jsonl: %/5-cct.jsonl %/6-group-lines.settings
	scenetext group-lines $< $(output)

$(STROKE:=/7-cnn-verify.jsonl): %/7-cnn-verify.jsonl: %/6-group-lines.jsonl %/7-cnn-verify.settings
	scenetext cnn-verify $< $(output)

# The COLD paper

$(COLD:=/1-cold.jsonl): %/1-cold.jsonl: %/1-cold.settings
	scenetext cold $(images) $(output)

$(COLD:=/2-rf-filter.jsonl): %/2-rf-filter.jsonl: %/1-cold.jsonl %/2-rf-filter.settings
	scenetext rf-filter $< $(output)

$(COLD:=/3-group-lines.jsonl): %/3-group-lines.jsonl: %/2-rf-filter.jsonl %/3-group-lines.settings
	scenetext group-lines $< $(output)

$(COLD:=/4-rf-lines.jsonl): %/4-rf-lines.jsonl: %/3-group-lines.jsonl %/4-rf-lines.settings
	scenetext rf-filter --level line $< $(output)

$(STROKE:=/1-swt.jsonl) $(COLD:=/1-cold.jsonl): $$(call everything_in,$$($$(set).inputs))

# Scores

last_stage = $(@D)/$(if $(filter cold%,$(recipe)),4-rf-lines,7-cnn-verify).jsonl
truth = $(BUILD)/$(set)/truth.settings
score = scenetext eval $< --truth $($(set).truth) --json
scoring = --protocol $(if $(filter lines,$(step)),deteval --level lines,$(step))
CHARACTER_SCORES := $(foreach step,1-swt 2-sce 4-svm-filter 5-cct,$(VALIDATION:=/$(step).chars.json))
SCORES := $(CHARACTER_SCORES) $(TESTS:=/deteval.json) $(TESTS:=/iou.json) $(COLD:=/lines.json)

$(CHARACTER_SCORES): %.chars.json: %.jsonl $$(truth)
	$(score) --protocol chars --only $(validation.list) > $@

$(TESTS:=/deteval.json) $(TESTS:=/iou.json) $(COLD:=/lines.json): $$(last_stage) $$(truth)
	$(score) $(scoring) > $@

$(VALIDATION:=/verification.json): %/verification.json: \
		%/6-group-lines.jsonl %/7-cnn-verify.jsonl $$(truth) $(SCRIPTS)/verification.py
	$(PYTHON) $(SCRIPTS)/verification.py $(wordlist 1,2,$^) $(validation.truth) > $@

# The ladders. A rung between the two recipes has the folder BUILD/ladder/RECIPE-N. The COLD rungs
# grow their own forests, from one labelled folder that links make.

LADDERS := $(if $(filter icdar2013,$(SETS)),stroke $(if $(filter roc,$(SETS)),cold))
RUNGS := $(addprefix $(BUILD)/ladder/,$(filter $(LADDERS:=-%),$(call defaults,rungs)))
COLD_RUNGS := $(filter $(BUILD)/ladder/cold-%,$(RUNGS))
RUNG_SCORES := $(RUNGS:=/deteval.json) $(RUNGS:=/iou.json) $(COLD_RUNGS:=/lines.json)
rung_paper = $(firstword $(subst -, ,$(recipe)))
rung_flags = $(call defaults,$(recipe).flags)
TRAIN := $(BUILD)/train

$(TRAIN)/validation.txt: $(BUILD)/train.settings $(call everything_in,$(TRAIN_DATA))
	rm -rf $(TRAIN) && mkdir $(TRAIN)
	ln -s $(foreach path,$(filter-out $(validation.list),$(TRAIN_DATA)),"$(abspath $(path))") $(TRAIN)
	cp $(validation.list) $@

$(COLD_RUNGS:=/forests.npz): %/forests.npz: %/rung.settings $(TRAIN)/validation.txt
	scenetext train forest $(TRAIN) --ignore-exif --recipe $(call defaults,$(recipe).forests) \
		$(rung_flags) --overwrite -o $@

$(COLD_RUNGS:=/found.jsonl): $$(@D)/forests.npz
$(RUNGS:=/found.jsonl): $$(@D)/rung.settings $(call everything_in,$(icdar2013.inputs))
	scenetext detect $(icdar2013.inputs) --ignore-exif --recipe $(rung_paper)-paper $(rung_flags) \
		$(addprefix --set=rf-filter.model=,$(filter %.npz,$^)) -o $@

$(RUNG_SCORES): $$(@D)/found.jsonl $(BUILD)/icdar2013/truth.settings
	scenetext eval $< --truth $(icdar2013.truth) --json $(scoring) > $@

# Figure 10 of the COLD paper.
$(BUILD)/roc.png: $(BUILD)/roc.settings $(SCRIPTS)/../cold_roc.py $(TRAIN)/validation.txt
	$(PYTHON) $(SCRIPTS)/../cold_roc.py $(TRAIN) -o $@ > $(BUILD)/roc.md

$(BUILD)/tables.md: $(SCORES) $(VALIDATION:=/verification.json) $(if $(filter roc,$(SETS)),$(BUILD)/roc.png) \
		$(RUNG_SCORES) $(BUILD)/tables.settings $(SCRIPTS)/tables.py $(SCRIPTS)/ladders.py
	$(PYTHON) $(SCRIPTS)/tables.py $(BUILD) $(SETS) > $@
	$(if $(FLAGGED),printf '\nFlags given: %s\n' $(call quoted,$(given_flags)) >> $@)
	@cat $@

# A .settings file holds what a step depends on besides other files. It is rewritten only when
# that changes, so make can compare its time like any other's.
STAGE_SETTINGS := \
	$(foreach step,1-swt 2-sce 3-gradfeat 4-svm-filter 5-cct 6-group-lines 7-cnn-verify,$(STROKE:=/$(step).settings)) \
	$(foreach step,1-cold 2-rf-filter 3-group-lines 4-rf-lines,$(COLD:=/$(step).settings))
TRUTH_SETTINGS := $(SETS:%=$(BUILD)/%/truth.settings)
stage_settings = $(flags) $(filter $(recipe).$(firstword $(subst -, ,$(step))):%,$(DEFAULTS)) \
	$(if $(filter 1-%,$(step)),$($(set).inputs))
truth_settings = $($(notdir $(@D)).truth)
given_flags = $(foreach name,$(FLAGGED),$(name)='$($(name))')
roc_settings = $(filter cold-paper.1:%,$(DEFAULTS))
rung_settings = $(icdar2013.inputs) $(filter $(recipe).% $(rung_paper).% $(rung_paper)-paper.%,$(DEFAULTS))
# A flag's value that names a file, as --model's does, is a dependency too.
flagged_files = $(wildcard $(subst =, ,$(flags)))

same = $(and $(findstring x$(strip $1)x,x$(strip $2)x),$(findstring x$(strip $2)x,x$(strip $1)x))
unless_it_holds = $(if $(and $(wildcard $@),$(call same,$(file <$@),$1)),,FORCE)
quoted = '$(subst ','\'',$(strip $1))'
write = @mkdir -p $(@D) && printf '%s\n' $(call quoted,$1) > $@

$(STAGE_SETTINGS): $$(call unless_it_holds,$$(stage_settings)) $$(flagged_files)
	$(call write,$(stage_settings))

$(TRUTH_SETTINGS): $$(call unless_it_holds,$$(truth_settings)) $$(call everything_in,$$(truth_settings))
	$(call write,$(truth_settings))

$(RUNGS:=/rung.settings): $$(call unless_it_holds,$$(rung_settings))
	$(call write,$(rung_settings))

$(BUILD)/train.settings: $$(call unless_it_holds,$$(TRAIN_DATA))
	$(call write,$(TRAIN_DATA))

$(BUILD)/roc.settings: $$(call unless_it_holds,$$(roc_settings))
	$(call write,$(roc_settings))

$(BUILD)/tables.settings: $$(call unless_it_holds,$$(SETS) $$(given_flags))
	$(call write,$(SETS) $(given_flags))
