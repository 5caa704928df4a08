find_package(CURL REQUIRED)
weir_folder(LINK CURL::libcurl)
