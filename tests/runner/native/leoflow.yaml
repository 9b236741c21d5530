connectors: [http]
features: [deferrable]
