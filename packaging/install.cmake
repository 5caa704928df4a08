# What `make install` installs. scripts/package adds the service to it.
include(GNUInstallDirs)

# CMake's own way leaves an empty entry in the search path of build/weir, which stands for the current folder.
set_target_properties(weir PROPERTIES SKIP_BUILD_RPATH ON)
target_link_options(weir PRIVATE LINKER:-rpath,${WEIR_ARROW_FOLDER}:${WEIR_RDKAFKA_FOLDER}/lib)
install(TARGETS weir)
install(CODE [[file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/weir" NEW_RPATH "$ORIGIN/../lib/weir")]])
install(FILES ${WEIR_ARROW_LIBRARIES} ${WEIR_RDKAFKA_FOLDER}/lib/librdkafka.so.1 DESTINATION lib/weir)
install(FILES ${WEIR_RDKAFKA_FOLDER}/LICENSES.txt DESTINATION ${CMAKE_INSTALL_DOCDIR}/librdkafka)
install(FILES ${WEIR_ARROW_NOTICES} DESTINATION ${CMAKE_INSTALL_DOCDIR}/arrow)
install(FILES ${WEIR_ADBC_NOTICES} DESTINATION ${CMAKE_INSTALL_DOCDIR}/adbc)
install(CODE "execute_process(COMMAND ${CMAKE_SOURCE_DIR}/packaging/install-libraries ${WEIR_LIBRARY_FOLDER}
              \$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/weir COMMAND_ERROR_IS_FATAL ANY)")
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
