weir_folder(ALONE narrow.cpp)
set_source_files_properties(narrow.cpp PROPERTIES COMPILE_OPTIONS -O2)  # Every repaired record passes through.
