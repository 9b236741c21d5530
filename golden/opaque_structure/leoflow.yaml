dependencies: [gusty]
