add_library(inquest_usage STATIC completion.cpp man_pages.cpp usage.cpp)
target_link_libraries(inquest_usage PRIVATE inquest_catalogue CLI11::CLI11)
target_compile_definitions(inquest_usage PRIVATE INQUEST_VERSION="${PROJECT_VERSION}")
