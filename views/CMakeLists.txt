add_library(irscope_views INTERFACE)
target_link_libraries(irscope_views INTERFACE irscope_runtime Qt6::Widgets)
