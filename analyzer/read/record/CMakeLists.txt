add_library(inquest_read_record STATIC
  case_folder.cpp gpus.cpp nodes.cpp processes.cpp read_record.cpp row_facts.cpp stacks.cpp touched_memory.cpp traits.cpp)
target_link_libraries(inquest_read_record PUBLIC inquest_read_state inquest_store)
