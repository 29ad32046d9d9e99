add_subdirectory(agent)
add_subdirectory(recorder)
add_subdirectory(store)
add_subdirectory(symbols)
