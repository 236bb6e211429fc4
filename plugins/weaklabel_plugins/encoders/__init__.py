"""The built-in feature encoders."""

from collections.abc import Iterator

from weaklabel import EncoderRecord, Keyword, hookimpl


@hookimpl
def weaklabel_encoders() -> Iterator[EncoderRecord]:
    yield EncoderRecord(
        "text",
        "weaklabel_plugins.encoders.text:Text",
        "Free text, as TF-IDF or pretrained sentence embeddings",
        keywords=(
            Keyword("text", "Columns of free text.", "columns", "COL"),
            Keyword(
                "text_model",
                "Embed the text with this sentence-transformers model: a hub name or a folder.",
                "value",
                "NAME",
            ),
        ),
    )
    yield EncoderRecord(
        "smiles",
        "weaklabel_plugins.encoders.smiles:Smiles",
        "Molecules, as counts of their substructures",
        keywords=(Keyword("smiles", "Columns of molecules, as SMILES.", "columns", "COL"),),
        requires=("rdkit",),
    )
