# The folders are fixed, as the program finds its workers and samples relative to itself.
set(libraries irscope_llvm irscope_compiler irscope_runtime irscope_views irscope_app)
set_target_properties(irscope ${libraries} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(irscope-layout irscope-ort PROPERTIES INSTALL_RPATH "$ORIGIN/../../lib")
set_target_properties(irscope irscope-layout irscope-ort ${libraries} PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS irscope ${libraries} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS irscope-layout irscope-ort DESTINATION libexec/irscope)
install(DIRECTORY samples resources/targets resources/pipelines DESTINATION share/irscope
  PATTERN "*.py" EXCLUDE PATTERN "__pycache__" EXCLUDE)
install(FILES resources/desktop/irscope.desktop DESTINATION share/applications)
install(FILES resources/desktop/irscope.xml DESTINATION share/mime/packages)
install(FILES resources/icons/irscope.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES README.md LICENSE NOTICES.md DESTINATION share/doc/irscope)
install(DIRECTORY docs resources/licenses DESTINATION share/doc/irscope)
