# SPDX-License-Identifier: MIT

EXTRA_DIST += packaging/debian

# Builds Debian packages from the tarball, and leaves them in ./deb.
PHONY += deb
deb: dist
	rm -rf deb
	$(MKDIR_P) deb
	tar -C deb -xf $(distdir).tar.xz
	cp -R $(srcdir)/packaging/debian deb/$(distdir)/
	printf '%s (%s) unstable; urgency=medium\n\n  * Release %s.\n\n -- %s  %s\n' \
		$(PACKAGE) $(VERSION) $(VERSION) \
		"$$(sed -n 's/^Maintainer: //p' deb/$(distdir)/debian/control)" \
		"$$(date -R -r $(srcdir)/configure.ac)" >deb/$(distdir)/debian/changelog
	cd deb/$(distdir) && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	rm -rf deb/$(distdir)

distclean-local:
	rm -rf deb

if ANALYSIS
# babeltrace2 looks only under its own libdir, and follows no link there. So an installation for
# the whole system puts a copy of the plugin in it.
SYSTEM_PLUGIN_DIR = $(BABELTRACE_LIBDIR)/babeltrace2/plugins
SYSTEM_PLUGIN_WANTED = { test '$(prefix)' = /usr || test '$(prefix)' = /usr/local; } && \
	test '$(plugindir)' != '$(SYSTEM_PLUGIN_DIR)'
PLUGIN_FILE = $(notdir $(plugin_LTLIBRARIES:.la=.so))

install-data-hook:
	@if $(SYSTEM_PLUGIN_WANTED); then \
		$(MKDIR_P) '$(DESTDIR)$(SYSTEM_PLUGIN_DIR)' && \
		$(INSTALL_DATA) '$(DESTDIR)$(plugindir)/$(PLUGIN_FILE)' \
			'$(DESTDIR)$(SYSTEM_PLUGIN_DIR)' || \
		echo 'babeltrace2 will need --plugin-path=$(plugindir)' >&2; \
	fi

uninstall-hook:
	@if $(SYSTEM_PLUGIN_WANTED); then rm -f '$(DESTDIR)$(SYSTEM_PLUGIN_DIR)/$(PLUGIN_FILE)'; fi
endif
