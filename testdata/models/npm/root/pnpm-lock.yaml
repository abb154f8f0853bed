lockfileVersion: '9.0'

importers:

  .: {}

  libs/base: {}

  libs/lib:
    dependencies:
      '@acme/base':
        specifier: workspace:*
        version: link:../base

  pkg:
    dependencies:
      '@acme/lib':
        specifier: workspace:*
        version: link:../libs/lib
      ms:
        specifier: 2.1.3
        version: 2.1.3

packages:

  ms@2.1.3:
    resolution: {integrity: sha512-6FlzubTLZG3J2a/NVCAleEhjzq5oxgHyaCU9yYXvcLsvoVaHJq/s5xXI6/XXP6tz7R9xAOtHnSO/tXtF3WRTlA==}

snapshots:

  ms@2.1.3: {}
