# The folders are fixed, as the program finds its workers and samples relative to itself.
get_property(libraries GLOBAL PROPERTY IRSCOPE_LAYERS)
set_target_properties(irscope ${libraries} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(irscope-layout irscope-ort PROPERTIES
  INSTALL_RPATH "$ORIGIN/../../lib;$ORIGIN/../../lib/graphviz")
set_target_properties(irscope irscope-layout irscope-ort ${libraries} PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON
  # Otherwise CMake pads the build's search path with an empty entry, which means the working folder.
  BUILD_WITH_INSTALL_RPATH ON)

install(TARGETS irscope ${libraries} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS irscope-layout irscope-ort DESTINATION libexec/irscope)
install(DIRECTORY ${IRSCOPE_WORKER_DIRECTORY}/ DESTINATION libexec/irscope
  FILES_MATCHING PATTERN "*.py")
install(DIRECTORY samples resources/completion resources/targets resources/pipelines
  DESTINATION share/irscope PATTERN "*.py" EXCLUDE PATTERN "__pycache__" EXCLUDE)
install(FILES resources/completion/irscope.bash DESTINATION share/bash-completion/completions
  RENAME irscope)
install(FILES resources/completion/irscope.zsh DESTINATION share/zsh/site-functions RENAME _irscope)
install(FILES resources/completion/irscope.fish DESTINATION share/fish/vendor_completions.d)
install(FILES resources/desktop/irscope.desktop DESTINATION share/applications)
install(FILES resources/desktop/irscope.xml DESTINATION share/mime/packages)
install(FILES resources/icons/irscope.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES README.md LICENSE NOTICES.md DESTINATION share/doc/irscope)
install(DIRECTORY docs resources/licenses DESTINATION share/doc/irscope)
