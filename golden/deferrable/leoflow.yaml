features: [deferrable]
