import pytest
from openpyxl import Workbook
from PIL import Image

from lfsgg_core import InputError, read_graphs

HEADER = "image,subject,predicate,object\n"
CLEAN = HEADER + "7.jpg,man#1,wearing,hat\n7.jpg,man#2,next to,man\n8.jpg,café,behind,man\n"
GRAPHS = {
    "7.jpg": [("man#1", "wearing", "hat"), ("man#2", "next to", "man#1")],
    "8.jpg": [("café", "behind", "man")],
}


@pytest.fixture
def table(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def triplets(path, **options):
    return {graph.id: graph.triplets() for graph in read_graphs(path, **options)}


def photos(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (8, 8)).save(folder / name, "JPEG")


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, text in sheets.items():
        sheet = book.create_sheet(title)
        for line in text.splitlines():
            sheet.append([cell or None for cell in line.split(",")])
    book.save(path)
    return book


def test_the_rule_and_fences_of_a_markdown_table_are_no_scenes(table):
    header, *rows = (f"| {row.replace(',', ' | ')} |" for row in CLEAN.splitlines())
    text = "\n".join(["```", header, "|---|:---|---:|---|", *rows, "```"])
    assert triplets(table(text)) == GRAPHS


@pytest.mark.parametrize("content", ["", "\ufeff"])
def test_an_empty_file_gets_one_message(table, caplog, content):
    with pytest.raises(InputError, match="the table is empty"):
        read_graphs(table(content))
    assert not caplog.records


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "Windows encoding": CLEAN.encode("cp1252"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decomposed accent": CLEAN + "8.jpg,cafe\u0301,,\n",
    "title": "Holiday photos, June;;;\n\n" + CLEAN.replace(",", ";"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n,,,\n" + CLEAN.replace("hat\n", "hat\n\n,,,\n  \n"),
    "letter case": CLEAN.replace(HEADER, HEADER.upper()).replace("7.jpg,man#2", "7.JPG,Man#2"),
    "spaces": CLEAN.replace(",", " , ").replace("next to", "next\xa0 to").replace("#2", " # 2"),
    "quotes": CLEAN.replace("next to", '"next\nto"').replace("hat", '"hat"'),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "a column of notes": CLEAN.replace("object", "object,notes").replace("hat", 'hat,"red, wide"'),
    "other titles": CLEAN.replace(HEADER, "File name,Subject,Relation,Object\n"),
    "other order": "".join(",".join(row.split(",")[::-1]) + "\n" for row in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("8.jpg", HEADER + "8.jpg"),
    "all at once": ("Labels\n\n" + CLEAN).replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_gives_the_same_graphs_however_it_was_saved(table, form):
    assert triplets(table(SAVED[form])) == GRAPHS


def test_another_encoding_can_be_named(table):
    path = table((HEADER + "7.jpg,кот,на,столе\n").encode("cp1251"))

    with pytest.raises(InputError, match="name its --encoding"):
        read_graphs(path)
    assert triplets(path, encoding="cp1251") == {"7.jpg": [("кот", "на", "столе")]}


def test_a_workbook_may_have_a_cover_sheet_merged_cells_and_numbers(tmp_path):
    path = tmp_path / "table.xlsx"
    book = workbook(path, cover="About", labels="My labels\n" + CLEAN)
    book["labels"].merge_cells("A1:D1")
    book["labels"].merge_cells("A3:A4")
    book["labels"]["A5"] = 8.0
    book.save(path)

    assert triplets(path) == {"7.jpg": GRAPHS["7.jpg"], "8": GRAPHS["8.jpg"]}


def test_a_workbook_with_two_tables_asks_which(tmp_path):
    workbook(tmp_path / "table.xlsx", old=HEADER + "1.jpg,a,on,b", new=CLEAN)

    with pytest.raises(InputError, match="'old', 'new' each hold a table; choose with --sheet"):
        read_graphs(tmp_path / "table.xlsx")
    assert triplets(tmp_path / "table.xlsx", sheet="new") == GRAPHS


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("9.jpg,man,,hat", "the predicate is empty"),
        ("9.jpg,man,wearing", "the object is empty"),
        (",man,wearing,hat", "the image is empty"),
        ("9.jpg,man,wearing,hat, red", "has more cells than the header"),
        ("9.jpg,man,wearing,#N/A", "holds the spreadsheet error #N/A"),
        ('9.jpg,man,wearing,"hat\n9.jpg,man,on,horse', "a quotation mark is never closed"),
        ("Total,,,", "'Total' is no photo"),
        ("-" * 70 + " end", "'---"),
        ("9.jpg;man;wearing;hat", "'9.jpg;man;wearing;hat' is no photo"),
    ],
)
def test_no_bad_row_is_dropped_silently(table, problems_of, row, cause):
    path = table(CLEAN + row + "\n")

    graphs, (problem,) = problems_of(path)

    assert problem.startswith(f"{path}: row 5: {cause}")
    assert graphs.ids == list(GRAPHS)
    with pytest.raises(InputError, match="row 5"):
        read_graphs(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the table is empty"),
        (CLEAN.removeprefix(HEADER), "no header in the first 50 rows"),
        (CLEAN.replace("predicate", "verb"), "row 1: no column is called 'predicate'"),
        (CLEAN.replace("object\n", "object,Object\n"), "two columns are called 'object'"),
        (CLEAN.replace("object\n", "object,scor\n"), "'scor' may mean 'score'"),
        ("1.jpg,man,on,horse\n" + CLEAN, "row 1: stands above the header"),
        (b"PK\x03\x04", "this is a workbook"),
        (CLEAN.encode("utf-16-le"), "name its --encoding"),
        (CLEAN.encode() + "9.jpg,café,on,corner".encode("cp1252"), "name its --encoding"),
    ],
)
def test_a_table_that_cannot_be_understood_says_why(table, content, message):
    with pytest.raises(InputError, match=message):
        read_graphs(table(content))


def test_a_row_may_name_only_an_object_or_only_a_photo(table):
    graphs = read_graphs(table(CLEAN + "8.jpg,dog,,\n9.jpg\n"))

    assert graphs["8.jpg"].object_names() == ["café", "dog", "man"]
    assert graphs["9.jpg"].object_names() == []


@pytest.mark.parametrize("second", ["man_2", "man 2", "man2", "Man-2", "man (2)"])
def test_another_numbering_of_instances_is_ambiguous_until_an_option_settles_it(table, second):
    path = table(HEADER + f"7.jpg,{second},next to,man\n7.jpg,man,in,Boeing 747\n")

    with pytest.raises(InputError, match=r"row 2: .* may be an instance.*--instances suffix"):
        read_graphs(path)
    assert triplets(path, instances="suffix")["7.jpg"] == [
        ("man#2", "next to", "man#1"),
        ("man#1", "in", "Boeing 747"),
    ]
    assert second in read_graphs(path, instances="hash").vocabulary.classes


def test_numbers_in_the_names_of_classes_need_no_option(table):
    path = table(HEADER + "7.jpg,Boeing 747,behind,Boeing 737\n7.jpg,mp3,in,formula 1\n")

    assert len(read_graphs(path).vocabulary.classes) == 4


@pytest.mark.parametrize("scores", [("0.25", "1.5"), ("0,25", "1,500"), ("25%", "15e-1")])
def test_scores_are_read_as_spreadsheets_write_them(table, scores):
    rows = "".join(f"7.jpg;man;on;horse;{score}\n" for score in scores)

    graph = read_graphs(table("image;subject;predicate;object;score\n" + rows))[0]

    assert graph.scores.tolist() == [0.25, 1.5]


@pytest.mark.parametrize(
    ("column", "first", "second", "cause"),
    [
        ("score", "0.5", '"1,500"', "the comma in the score '1,500' is ambiguous"),
        ("score", "0.5", "high", "the score 'high' is not a plain number"),
        ("score", "0.5", "", "the score is empty, but row 2 has one"),
        ("split", "train", "test", "7.jpg is in test, but row 2 has train"),
        ("split", "train", "trian", "unknown split 'trian'; did you mean 'train'"),
    ],
)
def test_a_doubtful_score_or_split_is_refused(table, column, first, second, cause):
    rows = f"7.jpg,man,on,horse,{first}\n7.jpg,man,in,hat,{second}\n"

    with pytest.raises(InputError, match=f"row 3: {cause}"):
        read_graphs(table(HEADER.replace("\n", f",{column}\n") + rows))


def test_a_split_may_be_spelt_out_and_given_once_for_a_photo(table):
    rows = "7.jpg,man,on,horse,\n7.jpg,man,in,hat,Validation\n8.jpg,man,in,hat,\n"

    assert read_graphs(table(HEADER.replace("\n", ",split\n") + rows)).splits == ["val", None]


def test_the_rows_of_a_photo_need_not_be_together(table):
    first, second, third = CLEAN.splitlines(keepends=True)[1:]

    assert triplets(table(HEADER + first + third + second)) == GRAPHS


def test_one_table_for_each_split_is_one_dataset(table, tmp_path):
    table(CLEAN, "train.csv")
    table(HEADER + "9.jpg,man,on,horse\n", "test.csv")

    assert read_graphs(tmp_path).splits == ["train", "train", "test"]


@pytest.mark.parametrize("folder", [".", "photos", "June"])
def test_photos_are_found_from_the_table_or_its_folder(table, tmp_path, folder):
    photos(tmp_path / folder, "7.jpg", "8.jpg")
    path = table(CLEAN.replace("8.jpg", "8.JPG"))
    table("what,cost\nfilm,7\n", "expenses.csv")

    for source in (path, tmp_path):
        assert [(graph.id, *graph.images) for graph in read_graphs(source)] == [
            (name, tmp_path / folder / name) for name in ("7.jpg", "8.jpg")
        ]


def test_photos_may_be_named_without_a_suffix_or_by_another_machines_path(table, tmp_path):
    photos(tmp_path, "elsewhere/7.jpg", "elsewhere/8.jpg")
    (tmp_path / "tables").mkdir()
    path = table(CLEAN.replace("7.jpg", "7").replace("8.jpg", r"C:\me\8.jpg"), "tables/a.csv")

    graphs = read_graphs(path, images=tmp_path / "elsewhere")

    assert [graph.images[0] for graph in graphs] == sorted((tmp_path / "elsewhere").iterdir())


def test_two_names_for_one_photo_are_refused(table, tmp_path):
    photos(tmp_path, "7.jpg")

    with pytest.raises(InputError, match=r"row 4: '7' and row 2's '7\.jpg' both lead to"):
        read_graphs(table(CLEAN.replace("8.jpg", "7")))
