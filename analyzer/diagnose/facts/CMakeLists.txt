add_library(inquest_facts STATIC derive.cpp layers.cpp)
target_link_libraries(inquest_facts PUBLIC inquest_case)
