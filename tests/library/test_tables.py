from decimal import Decimal
from fractions import Fraction

import pytest

import kernlemma as kl
from kernlemma._base.tables import read_data


@pytest.fixture
def read(tmp_path):
    def read(text, target="y"):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8", newline="")
        return read_data(tmp_path / "t.csv", target)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "a,y,b\n0.1,1234.5,-2\n3,4,0.5\n",
        "\ufeffa,y,b\r\n0.1,1234.5,-2\r\n3,4,0.5",
        "a,y,b\r0.1,1234.5,-2\r3,4,0.5",
        "a;y;b\n0,1;1234,5;-2\n3;4;0,5\n",
        "a;y;b\n0.1;1234.5;-2\n3;4;0.5\n",
        "sep=;\na;y;b\n0,1;1.234,5;−2\n3;4;,5\n",
        "a\ty\tb\n0,1\t1 234,5\t-2\n3\t4\t5E-01\n",
        'a,y,b\n"0,1","1234,5",-2\n3,4,"0,5"\n',
        '"a", " Y ", "b"\n 0.1 , "1,234.50", -2.\n+3,4,.5\n',
        "Results, 2024\n\na,y,b\n\n0.1,1234.5,-2\n,,\n3,4,0.5\n\n",
        "y\nPlot of a, y\na,y,b\n0.1,1234.5,-2\n3,4,0.5\n",
        "# a y b\n1.0e-01 1.2345e+03 -2.0e+00\n3.0e+00 4.0e+00 5.0e-01\n# the end\n",
        "# a,y,b\n0.1,1234.5,-2\n3,4,0.5\n",
        "The values of y by a and b\n  a       y    b\n0.1  1234.5   -2 \n  3       4  0.5\n",
        "The values of y by a and b\na,y,b\n0.1,1234.5,-2\n3,4,0.5\n",
        ",a,y,b\n0,0.1,1234.5,-2\n1,3,4,0.5\n",
        '"","a","y","b"\n"first",0.1,1234.5,-2\n"second",3,4,0.5\n',
        ";Survey;;;\n;;;;\n;a;y;b;\n;0,1;1234,5;-2;\n;3;4;0,5;\n",
    ],
)
def test_every_form_gives_the_clean_table(read, text):
    tenth, half = Decimal("0.1"), Decimal("0.5")
    assert read(text) == (("a", "b"), [[tenth, -2], [3, half]], [1234 + half, 4])


@pytest.mark.parametrize("target", [2, "2", "column 2", "Column 2"])
@pytest.mark.parametrize("text", ["0.5,-1\n3,1\n", "# run 7\n0.5 -1\n3 1\n", "0,5;no\n3;Yes\n"])
def test_without_a_header_every_row_is_data(read, text, target):
    assert read(text, target) == (("column 1",), [[Decimal("0.5")], [3]], [-1, 1])


def test_a_row_of_numbers_is_a_header_only_if_it_cannot_be_data(read):
    assert read("2020,2021\n0,1\n", "2021") == (("2020",), [[0]], [1])
    assert read(",0,1\n0,0,1\n", "1") == (("0",), [[0]], [1])
    assert read("5,1\n6,7\n", "column 1").y == [5, 6]
    with pytest.raises(kl.InputError, match="could be a header or data"):
        read("5,1\n6,7\n", "1")
    with pytest.raises(kl.InputError, match="from 1 to 2"):
        read("5,1\n6,7\n", "0")
    with pytest.raises(kl.InputError, match="second header"):
        read("2020,2021\n0,1\n2021,2020\n2,3\n", "2021")


def test_a_libsvm_file_has_zeros_where_it_is_silent(read):
    pytest.importorskip("sklearn")
    _, x, y = read("+1 1:0.1 3:2 # a note\r\n\n-1 2:1e-3\n", None)
    assert (x, y) == ([[Decimal("0.1"), 0, 2], [0, Decimal("0.001"), 0]], [1, -1])
    for text, cause in [
        ("a,y\n1,2\n", "name the column"),
        ("1 2:1 1:1\n", "not a LIBSVM file"),
        ("1 1:nan\n", "not finite"),
        ("1 999999999:1\n", "limit"),
    ]:
        with pytest.raises(kl.InputError, match=cause):
            read(text, None)


def test_too_many_rows_are_refused_before_their_cells_are_read(tmp_path):
    (tmp_path / "t.csv").write_text("a,y\n1,2\n3,bad\n5,6\n")
    with pytest.raises(kl.InputError, match="limit of 2"):
        read_data(tmp_path / "t.csv", "y", most_rows=2)


def test_commas_in_names_do_not_make_the_delimiter(read):
    assert read("size, in m, net;y\n1,5;2,5\n").features == ("size, in m, net",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,y\n1,2\n\n,3\n", "row 4, column 'a': the cell is empty"),
        ("a,y\n1,2\n3\n", "row 3, column 'y': the cell is empty"),
        ("a,y\n1,n/a\n", "row 2, column 'y': 'n/a' is not"),
        ("a,y\n1,nan\n", "'nan' is not a finite"),
        ("a,y\n1,1e999\n", "'1e999' is not a finite"),
        ("a,y\n1/2,1\n", "'1/2' is not"),
        ("a,y\n1,5,2,5\n", "row 2 has '2' in column 3"),
        ("a,,y\n0,1,2\n", "column 2, which has no name"),
        ("Unnamed: 0,y\n0,1\n", "no named column beside"),
        ("a,y\n1,cat\n2,dog\n3,eel\n", "'cat' is not"),
        ("a,y\n1,cat\n2,NaN\n", "'cat' is not"),
        ("a,y\n1,2\n#N/A,3\n", "'#N/A' is not"),
        ("a,y\n1,2\n\ny,a\n3,4\n", "row 4 is a second header"),
        ("# a y\n1 2\n# y a\n3 4\n", "row 3 is a second header"),
        ("a\ty\n1\t2\n\ny,a,b\n3,4,5\n", "row 4, column 'a'"),
        ("a;y\n1,5;2.5\n", r"decimal comma \(1,5\), but row 2, column 'y'"),
        ("a;y\n1,234;2\n", "could be 1234 or 1.234"),
        ("a;y\n1.234;2\n", "could be 1.234 or 1234"),
        ("a,yy\n1,2\n", "nearest known one is 'yy'"),
        ("y,y\n1,2\n", "2 columns are named"),
        ("1,2\n3,4\n", "no row names the columns"),
        ("1,5;2\n3,5;4\n", "no row names the columns"),
        ("", "it is empty"),
        ("a,y\n", "no rows below"),
    ],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(kl.InputError, match=message):
        read(text)


def test_a_problem_file_reads_its_neighbour_exactly(tmp_path):
    (tmp_path / "points.csv").write_text("t;y\n0,1;0,30000000000000000001\n")
    path = tmp_path / "problem.toml"
    path.write_text('kernel = "linear()"\ndata = "points.csv"\ntarget = "y"\n')
    problem = kl.Problem.read(path)
    assert problem.x == ((Fraction(1, 10),),)
    assert problem.y == (Fraction(3, 10) + Fraction(1, 10**20),)
    for keys in ('data = "points.csv"', 'data = "points.csv"\ntarget = "y"\ny = [1]'):
        path.write_text(f'kernel = "linear()"\n{keys}\n')
        with pytest.raises(kl.InputError, match=r"name the column to|either x and y, or data"):
            kl.Problem.read(path)


def test_a_problem_refuses_a_long_table_before_it_reads_the_numbers(tmp_path):
    (tmp_path / "points.csv").write_text("x,y\n1,one\n" + "1,2\n" * 20_000)
    path = tmp_path / "problem.toml"
    path.write_text('kernel = "linear()"\ndata = "points.csv"\ntarget = "y"\n')
    with pytest.raises(kl.InputError, match="more rows than the limit"):
        kl.Problem.read(path)
