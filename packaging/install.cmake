# What `make install` installs. scripts/package adds the service to it.
include(GNUInstallDirs)

install(TARGETS weir)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples skills TYPE DOC)

# The program prints these from its own table of commands, so they cannot fall behind it.
set(reference ${CMAKE_BINARY_DIR}/reference)
add_custom_target(reference
  COMMAND ${CMAKE_COMMAND} -E make_directory ${reference}
  COMMAND weir manual | gzip -9n > ${reference}/weir.1.gz
  COMMAND weir completions bash > ${reference}/weir
  COMMAND weir completions zsh > ${reference}/_weir
  COMMAND weir completions fish > ${reference}/weir.fish)
add_dependencies(reference weir)
install(FILES ${reference}/weir.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${reference}/weir DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${reference}/weir.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES ${reference}/_weir DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
