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
        ";Survey;;;\n;;;;\n;a;y;b;\n;0,1;1234,5;-2;\n;3;4;0,5;\n",
    ],
)
def test_every_form_gives_the_clean_table(read, text):
    tenth, half = Decimal("0.1"), Decimal("0.5")
    assert read(text) == (("a", "b"), [[tenth, -2], [3, half]], [1234 + half, 4])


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
        (",a,y\n0,1,2\n", "column 1, which has no name"),
        ("a;y\n1,5;2.5\n", r"decimal comma \(1,5\), but row 2, column 'y'"),
        ("a;y\n1,234;2\n", "could be 1234 or 1.234"),
        ("a;y\n1.234;2\n", "could be 1.234 or 1234"),
        ("a,yy\n1,2\n", "nearest known one is 'yy'"),
        ("y,y\n1,2\n", "2 columns are named"),
        ("1,2\n3,4\n", "no row names the columns"),
        ("1,5;2\n3,5;4\n", "no row names the columns"),
        ("", "no row names the columns"),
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
        with pytest.raises(kl.InputError, match="either x and y, or data"):
            kl.Problem.read(path)
