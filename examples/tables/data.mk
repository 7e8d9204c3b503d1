# Finds the data sets under DATA, in our layout or under the names of the original downloads.
# Any path can be given instead, as in `make svt.truth=labels/test.xml`.

# The first of these names that DATA holds, at most two folders down.
find = $(firstword $(wildcard $(foreach name,$1,$(DATA)/$(name) $(DATA)/*/$(name) $(DATA)/*/*/$(name))))

train.images := $(call find,icdar2013/train/images Challenge2_Training_Task12_Images)
train.truth := $(call find,icdar2013/train/gt $(addprefix Challenge2_Training_Task1_GT,/ .zip))
validation.truth := $(call find,icdar2013/train/chars $(addprefix Challenge2_Training_Task2_GT,/ .zip))
# The downloads have no such list, so every fifth image stands in.
every_fifth = $(shell mkdir -p $(BUILD) && list=$(BUILD)/validation.txt && \
	{ test -s $$list || ls $(train.images) | awk 'NR % 5 == 1' > $$list; } && echo $$list)
validation.list := $(or $(call find,icdar2013/train/validation.txt),$(if $(train.images),$(every_fifth)))
validation.inputs := $(if $(train.images),$(sort $(wildcard \
	$(patsubst %,$(train.images)/%.*,$(basename $(file <$(validation.list)))))))

icdar2011.inputs := $(call find,icdar2011/test/images)
icdar2011.truth := $(call find,icdar2011/test/gt)

icdar2013.inputs := $(call find,icdar2013/test/images Challenge2_Test_Task12_Images)
icdar2013.truth := $(call find,icdar2013/test/gt $(addprefix Challenge2_Test_Task1_GT,/ .zip))

icdar2015.inputs := $(call find,icdar2015/test/images ch4_test_images)
icdar2015.truth := $(call find,icdar2015/test/gt $(addprefix Challenge4_Test_Task1_GT,/ .zip))

svt.inputs := $(call find,svt/img svt1/img)
svt.truth := $(call find,svt/test.xml svt1/test.xml)

video.inputs := $(call find,icdar2013-video/test/clips)
video.truth := $(call find,icdar2013-video/test/gt)

roc.inputs := $(if $(validation.inputs),$(train.images))
roc.truth := $(train.truth)
TRAIN_DATA := $(train.images) $(train.truth) $(validation.truth) $(validation.list)

SETS := $(strip $(foreach set,validation icdar2011 icdar2013 icdar2015 svt video roc,\
	$(if $(and $($(set).inputs),$($(set).truth)),$(set))))

# Files and folders as prerequisites. A wildcard stands for a space or whatever else make would
# misread, and a folder's own time shows that a file was removed.
everything_in = $(if $(strip $1),$(shell find -L $1 ! -type l | sed 's/[^[:alnum:]/._-]/?/g'))
