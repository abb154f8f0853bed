lockfileVersion: '9.0'

importers:

  .:
    dependencies:
      tool:
        specifier: 1.0.0
        version: 1.0.0

packages:

  tool@1.0.0:
    resolution: {integrity: sha512-b/O4yMQJOFT9z9AcPlYv8pSHICX08MPmUtf6P3b7NXLjbyRH/IIaX7RVaGyST4Ab3WomyQgVPEqOPIxNwfACDw==}
    hasBin: true

snapshots:

  tool@1.0.0: {}
