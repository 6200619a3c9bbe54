# Read when cpack runs. A .deb must have this field, and its maintainer is whoever builds it.
if(NOT "$ENV{DEBEMAIL}" STREQUAL "")
    string(STRIP "$ENV{DEBFULLNAME} <$ENV{DEBEMAIL}>" CPACK_DEBIAN_PACKAGE_MAINTAINER)
else()
    set(CPACK_DEBIAN_PACKAGE_MAINTAINER "Not stated")
endif()
