from tests.packaging.installs import installed_wheel as installed_wheel
