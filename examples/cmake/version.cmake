# A placeholder for any tool that generates an asset.
configure_file("${CMAKE_CURRENT_LIST_DIR}/version.cfg.in" generated/cfg/version.cfg @ONLY)
file(TOUCH generated/cfg/version.cfg)
