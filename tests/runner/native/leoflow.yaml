connectors: [http]
