# Gives replies.cpp the text of replies.ts, as a string literal.
set(description ${CMAKE_CURRENT_LIST_DIR}/replies.ts)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${description})
file(READ ${description} text)
file(CONFIGURE OUTPUT replies.inc CONTENT "R\"ts(@text@)ts\"\n" @ONLY)
target_include_directories(weir_service PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
