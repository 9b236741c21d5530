from leoflow_shim.core.suggest import did_you_mean as did_you_mean
