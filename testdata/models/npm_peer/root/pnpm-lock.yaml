lockfileVersion: '9.0'

importers:

  .:
    dependencies:
      tool:
        specifier: 1.0.0
        version: 1.0.0(base@libs+base)
      base:
        specifier: workspace:*
        version: link:libs/base

  libs/base: {}

packages:

  tool@1.0.0:
    resolution: {integrity: sha512-b/O4yMQJOFT9z9AcPlYv8pSHICX08MPmUtf6P3b7NXLjbyRH/IIaX7RVaGyST4Ab3WomyQgVPEqOPIxNwfACDw==}
    hasBin: true
    peerDependencies:
      base: '*'

snapshots:

  tool@1.0.0(base@libs+base):
    dependencies:
      base: link:libs/base
