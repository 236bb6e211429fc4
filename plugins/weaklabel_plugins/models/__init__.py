"""The built-in base models."""

from collections.abc import Iterator

from weaklabel import ModelRecord, hookimpl


@hookimpl
def weaklabel_models() -> Iterator[ModelRecord]:
    yield ModelRecord(
        "linear", f"{__name__}.smooth.linear:Linear", "ridge regression, by Newton's method"
    )
    yield ModelRecord(
        "splines", f"{__name__}.smooth.splines:Splines", "a smooth curve for each feature"
    )
    yield ModelRecord(
        "kernel_ridge", f"{__name__}.smooth.kernel_ridge:KernelRidge", "ridge on a Gaussian kernel"
    )
    yield ModelRecord(
        "gp",
        f"{__name__}.smooth.gp:GaussianProcess",
        "splines plus a kernel with learnt length scales",
    )
    yield ModelRecord(
        "xgboost", f"{__name__}.trees.xgb:XGBoost", "boosted trees", requires=("xgboost",)
    )
    yield ModelRecord(
        "symmetric", f"{__name__}.trees.symmetric:SymmetricTrees", "boosted symmetric trees"
    )
    yield ModelRecord(
        "networks", f"{__name__}.neural.networks:Networks", "an ensemble of small networks"
    )
    yield ModelRecord(
        "em", f"{__name__}.em_ridge:KernelEM", "ridge on a Gaussian basis, by EM", default=False
    )
    for name, target, summary in (
        ("mlp", "mlp:MLP", "a multilayer perceptron"),
        ("lstm", "lstm:LSTM", "an LSTM over each row's window"),
    ):
        yield ModelRecord(name, f"{__name__}.{target}", summary, requires=("torch",))
