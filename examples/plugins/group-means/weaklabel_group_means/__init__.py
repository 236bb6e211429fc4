import weaklabel as wl

WEAKLABEL_API = 1


@wl.hookimpl
def weaklabel_supervisions():
    keywords = [
        wl.Keyword("group_mean", "The mean of the target over the row's group."),
        wl.Keyword("mean_of", "With --group-mean: names each row's group, such as its region."),
    ]
    target = f"{__name__}.labels:GroupMeans"
    yield wl.SupervisionRecord("group_means", target, "averages over groups of rows", keywords)
