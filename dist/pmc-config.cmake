# SPDX-License-Identifier: MIT
#
# find_package(pmc) gives the targets pmc::pmc, which is libpmc.so, and pmc::static.

if(NOT TARGET pmc::pmc)
	# Paths start from this file, so that a staged or moved installation works too.
	get_filename_component(_pmc_libdir "${CMAKE_CURRENT_LIST_DIR}/../.." REALPATH)
	file(RELATIVE_PATH _pmc_includedir "@LIBDIR@/" "@PREFIX@/include")
	get_filename_component(_pmc_includedir "${_pmc_libdir}/${_pmc_includedir}" ABSOLUTE)

	add_library(pmc::pmc SHARED IMPORTED)
	set_target_properties(pmc::pmc PROPERTIES
		IMPORTED_LOCATION "${_pmc_libdir}/libpmc.so.1"
		IMPORTED_SONAME libpmc.so.1
		INTERFACE_INCLUDE_DIRECTORIES "${_pmc_includedir}")

	add_library(pmc::static STATIC IMPORTED)
	set_target_properties(pmc::static PROPERTIES
		IMPORTED_LOCATION "${_pmc_libdir}/libpmc.a"
		INTERFACE_INCLUDE_DIRECTORIES "${_pmc_includedir}"
		INTERFACE_LINK_LIBRARIES "-pthread;${CMAKE_DL_LIBS}")

	unset(_pmc_libdir)
	unset(_pmc_includedir)
endif()
