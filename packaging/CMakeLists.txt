# Everything that is installed and not compiled.
set(top ${PROJECT_SOURCE_DIR})
set(data ${CMAKE_INSTALL_DATADIR}/reindexd)

install(FILES ${top}/systemd/reindexd.service DESTINATION lib/systemd/system)
install(FILES ${top}/systemd/reindexd.sysusers DESTINATION lib/sysusers.d RENAME reindexd.conf)
install(FILES ${top}/systemd/reindexd.tmpfiles DESTINATION lib/tmpfiles.d RENAME reindexd.conf)
install(DIRECTORY ${top}/systemd/examples/ DESTINATION ${data}/systemd)

install(DIRECTORY ${top}/etc/ DESTINATION ${data} PATTERN completion EXCLUDE PATTERN *.test.yml EXCLUDE)
install(FILES ${top}/etc/completion/reindexctl
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

install(FILES ${top}/man/reindexctl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${top}/man/reindexd.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(DIRECTORY ${top}/docs/ TYPE DOC)
