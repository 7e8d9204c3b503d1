# Retrains every shipped model into BUILD/models, with the commands on the models' cards.
# --ignore-exif is added for the original downloads, which label stored pixels.

MODELS := $(BUILD)/models
ICDAR2013 := $(DATA)/icdar2013/train
ICDAR2015 := $(DATA)/icdar2015/train
TOTAL_TEXT := $(DATA)/total-text/train
MSRA := $(DATA)/msra-td500/train
KOREAN := $(DATA)/korean-signs/train
OTHERS := $(patsubst %,$(DATA)/%/train,indic-signs born-digital funsd sroie)
NO_TEXT := $(DATA)/no-text
WORDS := $(patsubst %,$(DATA)/words/%-train.zip,iiit5k-svt vintext)
SYNTH := $(BUILD)/synth-5000
LABELLED := $(ICDAR2013) $(ICDAR2015) $(TOTAL_TEXT) $(MSRA) $(NO_TEXT)

retrain: $(addprefix $(MODELS)/,textmap.onnx reader.onnx cnn.onnx svm.npz svm-paper.npz \
	cold-forests.npz cold-paper-forests.npz)

$(LABELLED) $(KOREAN) $(OTHERS) $(WORDS):
	$(error Retraining lacks data: $@ is not there)

$(SYNTH) $(BUILD)/synth-400: $(BUILD)/synth-%: $(NO_TEXT)
	rm -rf $@ $@.partial
	scenetext synth $@.partial --count $* --seed 1 --backgrounds $(NO_TEXT)
	mv $@.partial $@

$(BUILD)/synth-more: $(NO_TEXT)
	rm -rf $@ $@.partial
	scenetext synth $@.partial --count 6000 --seed 4 --backgrounds $(NO_TEXT)
	mv $@.partial $@

# The dense network has two rounds. An interrupted one goes on from its checkpoint.
$(BUILD)/first.onnx: $(LABELLED) $(SYNTH)
	scenetext train textmap --ignore-exif $^ $(addprefix --share ,12 23 29 8 4 24) \
		--start imagenet --steps 52000 --batch 12 --rate 0.0015 -o $@
	rm -f $@.checkpoint

$(MODELS)/textmap.onnx: $(BUILD)/first.onnx $(LABELLED) $(KOREAN) $(OTHERS) $(BUILD)/synth-more
	scenetext train textmap --ignore-exif $(filter-out $<,$^) \
		$(addprefix --share ,10 17 16 10 3 6 5 3 2 1 27) --start $< --steps 97000 --batch 16 --rate 0.001 --seed 1 -o $@
	rm -f $@.checkpoint

$(BUILD)/words.txt:
	mkdir -p $(BUILD) && $(PYTHON) $(SCRIPTS)/reader_words.py $@

$(MODELS)/reader.onnx: $(BUILD)/words.txt $(ICDAR2013) $(ICDAR2015) $(TOTAL_TEXT) \
		$(filter-out %/indic-signs/train,$(OTHERS)) $(KOREAN) $(NO_TEXT) $(WORDS)
	scenetext train reader --ignore-exif $(filter-out $<,$^) $(addprefix --share ,1 5 8 2 5 2 1.3 0.8 2.4 11.5) \
		--rendered 0.61 --words $< --start nothing --rate 0.0025 --steps 21000 --overwrite -o $@
	rm -f $@.checkpoint

# The character network has two rounds too, each with its own false words.
MINE := scenetext detect --ignore-exif --recipe stroke --set group-lines.min_evidence=0.3 \
	--set group-lines.min_mean_score=0 --set cnn-verify.context=false --set cnn-verify.reach=0

$(BUILD)/first-mined.jsonl: $(ICDAR2013) $(TOTAL_TEXT) $(MSRA) $(NO_TEXT)
	$(MINE) $(^:=/images) --set svm-filter.min_score=0.1 --set cnn-verify.min_score=0 -o $@

$(BUILD)/first-cnn.onnx: $(LABELLED) $(SYNTH) $(BUILD)/first-mined.jsonl
	scenetext train cnn --ignore-exif $(LABELLED) $(SYNTH) $(SYNTH) $(SYNTH) \
		--mined $(lastword $^) --words 11000 --steps 18000 --overwrite -o $@
	rm -f $@.checkpoint

SIGNS := $(BUILD)/signs $(BUILD)/scripts
FONTS ?= /usr/share/fonts
SCRIPT_FONTS := opentype/noto $(addprefix truetype/,kacst fonts-arabeyes nanum arphic)

$(BUILD)/mined.jsonl: $(LABELLED) $(KOREAN) $(SIGNS) $(BUILD)/first-cnn.onnx
	$(MINE) $(addsuffix /images,$(filter-out %.onnx,$^)) \
		--set cnn-verify.model=$(lastword $^) --set cnn-verify.min_score=0 -o $@

$(MODELS)/cnn.onnx: $(LABELLED) $(KOREAN) $(SIGNS) $(BUILD)/mined.jsonl
	scenetext train cnn --ignore-exif $(filter-out %.jsonl,$^) $(BUILD)/scripts --mined $(lastword $^) \
		--start $(BUILD)/first-cnn.onnx --words 5000 --steps 10000 --rate 0.001 --overwrite -o $@
	rm -f $@.checkpoint

$(BUILD)/signs: RENDERING := --count 300 --seed 6
$(BUILD)/scripts: RENDERING := --count 500 --seed 8 $(addprefix --fonts $(FONTS)/,$(SCRIPT_FONTS))
$(SIGNS): $(NO_TEXT)
	rm -rf $@ $@.partial
	scenetext synth $@.partial $(RENDERING) --scene street --backgrounds $(NO_TEXT)
	mv $@.partial $@

$(MODELS)/svm.npz: $(ICDAR2013) $(TOTAL_TEXT) $(MSRA) $(NO_TEXT) $(SYNTH)
	scenetext train svm --ignore-exif $^ --most 700 --vectors 640 --overwrite -o $@

$(MODELS)/svm-paper.npz: $(ICDAR2013)
	scenetext train svm --ignore-exif $^ --recipe stroke-paper --overwrite -o $@

$(MODELS)/cold-forests.npz: $(LABELLED) $(BUILD)/synth-400
	scenetext train forest --ignore-exif $^ --most 900 --overwrite -o $@

$(MODELS)/cold-paper-forests.npz: $(ICDAR2013) $(ICDAR2015)
	scenetext train forest --ignore-exif $^ --recipe cold-paper --most 300 --overwrite -o $@
