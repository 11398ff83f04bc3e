VPKBUILD ?= vpkbuild
VERSION := 1.0

# The target is a stamp file, because an up-to-date pack keeps its mtime.
build/pack.stamp: build/generated/cfg/version.cfg
	$(VPKBUILD) build --depfile build/pack.d --depfile-target $@
	touch $@

build/generated/cfg/version.cfg: version.cfg.in Makefile
	mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

-include build/pack.d
