connectors: [postgres]
features: [deferrable, dynamic-mapping]
