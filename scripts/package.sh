#!/usr/bin/env bash
# ./run package: reindexd and reindexd-dev as .deb files in dist/.
source scripts/lib.sh

need_packages "${BUILD_PACKAGES[@]}" debhelper
version=$(sed -n 's/^project(reindexd VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)

source_copy=build-package/reindexd
rm -rf build-package
mkdir -p "$source_copy" dist
cp -r CMakeLists.txt daemon docs etc man packaging plugin-api plugins systemd packaging/debian "$source_copy"
cat >"$source_copy/debian/changelog" <<TEXT
reindexd ($version) unstable; urgency=medium

  * Built by ./run package.

 -- $(sed -n 's/^Maintainer: //p' packaging/debian/control)  $(date -R)
TEXT

export DEB_BUILD_OPTIONS="terse ${DEB_BUILD_OPTIONS:-}"
if ! (cd "$source_copy" && dpkg-buildpackage --build=binary --no-sign) >build-package/log 2>&1; then
    tail -n 60 build-package/log
    exit 1
fi
rm -f dist/reindexd*.deb
mv build-package/*.deb dist/
ls dist/*.deb
