import weaklabel as wl

WEAKLABEL_API = 1


@wl.hookimpl
def weaklabel_models():
    target = f"{__name__}.model:LightGBM"
    yield wl.ModelRecord("lightgbm", target, "boosted trees, by LightGBM", requires=["lightgbm"])
