# Retrains every shipped model into BUILD/models, with the commands on the models' cards.
# --ignore-exif is added for the original downloads, which label stored pixels.

MODELS := $(BUILD)/models
ICDAR2013 := $(DATA)/icdar2013/train
ICDAR2015 := $(DATA)/icdar2015/train
TOTAL_TEXT := $(DATA)/total-text/train
MSRA := $(DATA)/msra-td500/train
NO_TEXT := $(DATA)/no-text
SYNTH := $(BUILD)/synth-5000
LABELLED := $(ICDAR2013) $(ICDAR2015) $(TOTAL_TEXT) $(MSRA) $(NO_TEXT)

retrain: $(addprefix $(MODELS)/,textmap.onnx cnn.onnx svm.npz svm-paper.npz \
	cold-forests.npz cold-paper-forests.npz)

$(LABELLED):
	$(error Retraining lacks data: $@ is not there)

$(SYNTH) $(BUILD)/synth-400: $(BUILD)/synth-%: $(NO_TEXT)
	rm -rf $@ $@.partial
	scenetext synth $@.partial --count $* --seed 1 --backgrounds $(NO_TEXT)
	mv $@.partial $@

$(BUILD)/synth-more: $(NO_TEXT)
	rm -rf $@ $@.partial
	scenetext synth $@.partial --count 4000 --seed 4 --backgrounds $(NO_TEXT)
	mv $@.partial $@

# The dense network has two rounds. An interrupted one goes on from its checkpoint.
SHARES := --share 12 --share 23 --share 29 --share 8 --share 4

$(BUILD)/first.onnx: $(LABELLED) $(SYNTH)
	scenetext train textmap --ignore-exif $^ $(SHARES) --share 24 \
		--start imagenet --steps 52000 --batch 12 --rate 0.0015 -o $@
	rm -f $@.checkpoint

$(MODELS)/textmap.onnx: $(BUILD)/first.onnx $(LABELLED) $(BUILD)/synth-more
	scenetext train textmap --ignore-exif $(filter-out $<,$^) $(SHARES) --share 26 \
		--start $< --steps 36000 --batch 16 --rate 0.001 --seed 1 -o $@
	rm -f $@.checkpoint

$(MODELS)/mined.jsonl: $(ICDAR2013) $(TOTAL_TEXT) $(MSRA) $(NO_TEXT)
	scenetext detect --ignore-exif $(^:=/images) --recipe stroke --set svm-filter.min_score=0.1 \
		--set group-lines.min_evidence=0.3 --set group-lines.min_mean_score=0 \
		--set cnn-verify.min_score=0 -o $@

$(MODELS)/cnn.onnx: $(LABELLED) $(SYNTH) $(MODELS)/mined.jsonl
	rm -f $@
	scenetext train cnn --ignore-exif $(LABELLED) $(SYNTH) $(SYNTH) $(SYNTH) \
		--mined $(MODELS)/mined.jsonl --words 11000 --steps 18000 -o $@

$(MODELS)/svm.npz: $(ICDAR2013) $(TOTAL_TEXT) $(MSRA) $(NO_TEXT) $(SYNTH)
	scenetext train svm --ignore-exif $^ --most 700 --vectors 640 -o $@

$(MODELS)/svm-paper.npz: $(ICDAR2013)
	scenetext train svm --ignore-exif $^ --recipe stroke-paper -o $@

$(MODELS)/cold-forests.npz: $(LABELLED) $(BUILD)/synth-400
	scenetext train forest --ignore-exif $^ --most 900 -o $@

$(MODELS)/cold-paper-forests.npz: $(ICDAR2013) $(ICDAR2015)
	scenetext train forest --ignore-exif $^ --recipe cold-paper --most 300 -o $@
