weir_folder()
include(replies/embed.cmake)
