"""A use of each entry of `fix`'s table that is more than a second name for one object."""

import random
from typing import NamedTuple

_RANDOM = random.Random(0)


def _strings(*pieces):
    made = ("".join(_RANDOM.choices(pieces, k=_RANDOM.randrange(8))) for _ in range(150))
    return ["", *pieces, *made]


def _rows(height, width):
    return [[_RANDOM.randrange(-3, 4) for _ in range(width)] for _ in range(height)]


# `each(function, *lists)` gives the result, or the error, for each combination of arguments.
INPUTS = {
    "TEXTS": _strings(*"a <>&\"'/é", "&amp;", "&copy", "&#65;"),
    "HEADERS": _strings(*'aB ;="\\', "; c=", '"d;e"'),
    "QUERIES": _strings(*"ab=&+é", "%20", "%ff"),
    "BYTES": [text.encode() for text in _strings(*"YQ=\n!", "abcd" * 9)],
    "WORDS": ["", "y", "Yes", "on", "OFF", "0", "1", "2", "noon", " t"],
    "VERSIONS": ["1.9", "1.9.0", "1.10", "1.9a2", "1.9.0b1", "2.0+cu1", *_strings(*"01.aB-")[:25]],
    "NUMBERS": [0, 1, -1, 4, -6, 18, 2.5, 10**20],
    "LABELS": ["", " ", "j", "ag", "_", "a\nb", "j\n\nfA ", "a\n"],
    "ARRAYS": [3, [], [2], [0.5, -1], *(_rows(*shape) for shape in [(1, 1), (2, 2), (3, 4)])],
    "MATRICES": [_rows(*shape) for shape in [(1, 1), (2, 3), (3, 2), (4, 4)]],
}


class Use(NamedTuple):
    code: str
    """An expression, in which `@` stands for the old form and then for the new one."""
    holes: dict = {}  # noqa: RUF012
    before: str = ""
    """What it used to give, where no release that installs here has the old form."""
    sides: tuple = ("old", "new")
    """The environments in which the two forms run."""


def oldest(code="@", **holes):
    return Use(code, holes, sides=("oldest", "new"))


def python2(code):
    return Use(code, sides=("2.7", "new"))


def in_old(code="@", **holes):
    """For a form whose results also changed between the releases, for other reasons."""
    return Use(code, holes, sides=("old", "old"))


def on(receiver, code="@", **holes):
    return Use(code, {"X": receiver, **holes})


def call(code="@", **holes):
    return Use(code, holes)


FONT = "PIL.ImageFont.truetype(matplotlib.get_data_path() + '/fonts/ttf/DejaVuSans.ttf', 20)"
TREE = "xml.etree.ElementTree.fromstring('<a><b/></a>')"
TAGS = "[element.tag for element in @]"
CASE = "unittest.TestCase()"
SERIES, FRAME = "pandas.Series([1, 2])", "pandas.DataFrame({'a': [1, 2]})"
ARRAY = "numpy.array([[3, 1], [0, 2]])"
TABLE = "{'a': 1}"
FIELD = "str(type('F', (wtforms.Form,), {'a': @})().a)"
SPEC = "(['a', 'b'], 'c', 'd', (1,), ['e'], {'e': 2}, {'a': int, 'return': str})"
STEPS = "lambda: (yield from asyncio.sleep(0, 1)), lambda: 2, lambda: asyncio.sleep(0, 3)"
COROUTINES = f"[(asyncio.run(f()), asyncio.iscoroutinefunction(f)) for f in map(@, [{STEPS}])]"
COMPARE = "lambda a, b: (a < b, a == b, a >= str(b))"
ORDER = (
    "each(lambda a: (str(@(a)), @(a).version), VERSIONS), each(lambda a, "
    f"b: ({COMPARE})(@(a), @(b)), VERSIONS, VERSIONS)"
)
FUNCTIONS = "[lambda: 0, lambda a, b=1, *c, **d: 0, lambda *, a: 0, lambda a, *, b=2: 0, 1]"
DRAW = "PIL.ImageDraw.Draw(PIL.Image.new('L', (9, 9)))"
APPENDED = (
    f"[{{'a': 3}}, [{{'b': 1}}], {FRAME}, [{FRAME}] * 2, pandas.Series({{'a': 1}}, "
    f"name=7), pandas.Series({{'a': 1}})]"
)
MODULES = "[('json', None), ('sys', None), ('tool', json.__path__)]"

NAMES = {
    "cgi.escape": oldest("each(@, TEXTS), each(@, TEXTS, [True])"),
    **{
        f"ast.{name}": call("[(isinstance(@(s=v), @), @(v).n) for v in (1, True, None, 'a', b'a')]")
        for name in ("Bytes", "Str")
    },
    "ast.Num": call("[(isinstance(@(n=v), @), @(v).n) for v in (1, True, 1.5, 'a')]"),
    "ast.NameConstant": call("[isinstance(@(value=v), @) for v in (1, True, None)]"),
    "PIL.Image.Resampling": call("int(@.LANCZOS)"),
    "six.add_metaclass": call("type(@(abc.ABCMeta)(type('A', (), {'__slots__': 'a'})))"),
    "six.with_metaclass": call(
        "(lambda c: (type(c), c.__bases__))(types.new_class('A', (@(abc.ABCMeta, dict),)))"
    ),
    "six.moves.urllib.error": call("@.URLError"),
    "six.moves.urllib.request": call("@.Request"),
    "six.moves.urllib_parse": call("@.quote"),
    "torch._six.container_abcs": Use("@.Mapping", before="collections.Mapping"),
    "torch._six.inf": Use("@", before="float('inf')"),
    "torch._six.int_classes": Use("isinstance(1, @)", before="True"),
    "torch._six.string_classes": Use("isinstance(b'', @), isinstance('', @)", before="True, True"),
    "scipy.linalg.kron": call("each(lambda *x: @(*map(numpy.array, x)), MATRICES, MATRICES)"),
    "scipy.stats.binom_test": call(
        "each(lambda *x: round(@(*x), 6), [0, 3, 10], [10], [0, 0.2, 1], ['less', "
        "'two-sided']), round(@([3, 7]), 6)"
    ),
    "sklearn.utils.fixes.loguniform": call("round(@(1, 9).median(), 6)"),
    "flask.ext.*": oldest("@.__name__", NAME="wtf"),
    "pkg_resources.DistributionNotFound": in_old("issubclass(@, Exception)"),
    "pkg_resources.get_distribution": in_old(
        "each(lambda x: @.version, ['PyYAML', 'pyyaml', 'typing_extensions', 'absent'])", NAME="x"
    ),
    "pkg_resources.require": in_old(
        "each(lambda x: @[0].version, ['PyYAML', 'flask', 'absent'])", NAME="x"
    ),
    "pkg_resources.iter_entry_points": in_old(
        "each(lambda *x: sorted((p.name, p.load().__name__) for p in @(*x)),"
        " ['distutils.setup_keywords', 'absent'], [None, 'zip_safe', 'absent'])"
    ),
    "pkg_resources.parse_version": in_old(
        "each(lambda a, b: (str(@(a)), @(a) < @(b), @(a) == @(b)), VERSIONS, VERSIONS)"
    ),
    **{
        f"pkg_resources.resource_{name}": in_old(
            f"each(lambda *x: @{rest}, ['email', 'email.utils', 'absent'],"
            " ['', 'mime', 'mime/text.py', 'absent', '/mime'])",
            NAMES="*x",
        )
        for name, rest in [
            *((name, "") for name in ("exists", "filename", "isdir", "string")),
            ("stream", ".read()"),
        ]
    },
    "django.core.files.storage.get_storage_class": call(
        "django.conf.settings.configure()"
        " or each(lambda x: @(x).__name__, [None, '', 'io.BytesIO', 'absent.Class'])"
    ),
    "django.utils.baseconv.base62.decode": call("each(@, ['0', '-aZ', 'zz', '00', '-0'])"),
    "django.utils.baseconv.base62.encode": call("each(@, [0, 61, 62, -1, -12345, 10**20])"),
    "asyncio.coroutine": call(COROUTINES),
    "asyncio.coroutines.coroutine": call(COROUTINES),
    "cgi.parse_header": call("each(@, HEADERS)"),
    "distutils.sysconfig.get_python_lib": call("os.path.basename(@)"),
    "distutils.util.get_platform": call("@()"),
    "distutils.util.strtobool": call("each(@, WORDS)"),
    "distutils.version.LooseVersion": call(ORDER),
    "distutils.version.StrictVersion": call(ORDER),
    "enum.StrEnum": call("[f'{a} {a!s}' for a in @('E', ['A'])]"),
    "imp.cache_from_source": call("@('a.py').partition('.')[0]"),
    "imp.find_module": call(f"[(bool(f), e) for f, _, e in itertools.starmap(@, {MODULES})]"),
    "imp.load_module": call(
        "@('one', open(colorsys.__file__), colorsys.__file__, ('.py', 'r', 1)).ONE_THIRD,"
        "@('two', None, json.__path__[0], ('', '', 5)).loads('1')"
    ),
    "imp.load_source": call("@('three', colorsys.__file__).ONE_THIRD, 'three' in sys.modules"),
    "inspect.ArgSpec": call("@(1, 2, 3, 4)._asdict()"),
    "inspect.formatargspec": call(
        f"each(lambda f: @(*inspect.getfullargspec(f)), {FUNCTIONS}), @(*{SPEC}), "
        "@(['a'], kwonlyargs=['b'], formatarg=repr)"
    ),
    "itertools.pairwise": call("each(lambda x: list(@(iter(x))), TEXTS)"),
    "os.errno": Use("@.ENOENT", sides=("3.6", "new")),
    "pkgutil.find_loader": call("@('this').name, @('absent')"),
    "pkgutil.get_loader": call("@(json).name, @('this').name, @('absent')"),
    "plistlib.readPlistFromBytes": call("@(plistlib.dumps([1]))"),
    "plistlib.writePlistToBytes": call("@([1])"),
    "re._pattern_type": Use("type(re.compile('')) is @", sides=("3.6", "new")),
    "types.NoneType": call(),
    "PIL._util.isPath": oldest("each(@, ['a', b'a', pathlib.Path(), 1, None, io.BytesIO()])"),
    "matplotlib.pyplot.register_cmap": call(
        "[@(cmap=matplotlib.colors.ListedColormap(['r'], 'a')), matplotlib.colormaps['a'].N][1]"
    ),
    "marshmallow.__version_info__": call("@ >= (3, 0, 0)"),
    "numpy.sctypes": call("[[numpy.dtype(kind).char for kind in kinds] for kinds in @.values()]"),
    "pydantic.v1": call("@.create_model('M', a=(typing.Optional[str], ...))(a=1).dict()"),
    "scipy._lib._util._lazywhere": call(
        f"@({ARRAY} > 1, [{ARRAY}], numpy.sqrt, numpy.eye(2)),"
        "@([False, True], [[2.0, 3.0]], abs, f2=numpy.negative)"
    ),
    "sklearn.utils.metaestimators.if_delegate_has_method": call(
        "[hasattr(type('A', (), {'a': a, 'upper': @(('b', 'a'))(str.upper)})(), 'upper')"
        " for a in ('', 1)]"
    ),
    "sklearn.utils.safe_indexing": oldest("@(['a', 'b'], [1])"),
    "sqlalchemy.orm.relation": call("@('A').argument"),
    "base64.decodestring": call("each(@, BYTES)"),
    "base64.encodestring": call("each(@, BYTES)"),
    "cgi.parse_qs": oldest("each(@, QUERIES)"),
    "cgi.parse_qsl": oldest("each(@, QUERIES)"),
    "configparser.SafeConfigParser": call("@({'a': '%(b)s', 'b': 'c'}).get('DEFAULT', 'a')"),
    "dummy_threading": call("@.Lock().acquire()"),
    "fractions.gcd": call("each(@, NUMBERS, NUMBERS)"),
    "imp.get_magic": call("@[2:]"),
    "imp.new_module": call("@('name')"),
    "imp.reload": call("@(colorsys).__name__"),
    "inspect.getargspec": call(f"each(@, {FUNCTIONS})"),
    "locale.format": call("each(@, ['%d', '%5.1f'], NUMBERS, [False, True])"),
    "time.clock": oldest("time.process_time() - 0.01 < @() < time.process_time() + 0.01"),
    "typing.io": call("@.TextIO"),
    "typing.re": call("@.Pattern is typing.Pattern"),
    "unittest.makeSuite": call("@.countTestCases()", CASE="unittest.FunctionTestCase.__base__"),
    "xml.etree.cElementTree": call("@.fromstring('<a/>').tag"),
    "distutils.spawn.find_executable": call(
        "each(@, ['sh', 'codes.json', 'absent', '', '/bin'], ['/bin', '', ':/bin'])"
    ),
    "distutils.sysconfig.get_config_var": call("@('SHLIB_SUFFIX')"),
    "ConfigParser": python2("@.RawConfigParser({'a': 'b'}).get('DEFAULT', 'a')"),
    "Queue": python2("[(q.put(1), q.full(), q.get()) for q in [@.Queue(1)]]"),
    "__builtin__": python2("@.len('ab')"),
    "cPickle": python2("each(lambda x: @.loads(@.dumps(x, 2)), ARRAYS)"),
    "builtins.basestring": python2("each(lambda x: isinstance(x, @), WORDS + NUMBERS + [u'a'])"),
    "builtins.long": python2("each(lambda x: str(@(x)), WORDS + NUMBERS)"),
    "builtins.reduce": python2("each(@, [max], [[], [1], [2, 3]]), @(max, [], 1)"),
    "builtins.unichr": python2("each(lambda x: ord(@(x)), [-1, 0, 65, 233, 8364, 2**21])"),
    "builtins.unicode": python2("each(lambda x: str(@(x)), NUMBERS), len(@(b'ab', 'utf-16'))"),
    "builtins.xrange": python2("each(lambda *x: list(@(*x)), *[[-2, 0, 3]] * 3)"),
    "itertools.ifilter": python2("each(lambda *x: next(@(*x)), [None, str.isupper], WORDS)"),
    "itertools.imap": python2("each(lambda *x: list(@(max, *x)), WORDS, WORDS)"),
    "itertools.izip": python2("each(lambda *x: list(@(*x)), WORDS, WORDS)"),
    "itertools.izip_longest": python2("each(lambda *x: list(@(*x, fillvalue=0)), WORDS, WORDS)"),
    "datetime.UTC": call(),
    "functools.cache": call("@(abs).cache_info()"),
    "importlib.resources.as_file": call("@(pathlib.Path('a')).__enter__()"),
    "importlib.resources.files": call("@('json').name"),
    "tomllib": call("@.loads('a = 1')"),
    "typing.*": call("str(@).partition('.')[2]", NAME="Self"),
    "typing_extensions.*": call("str(@).partition('.')[2]", NAME="Iterator"),
    "six.iteritems": call("next(@)", D=TABLE),
    "six.iterkeys": call("next(@)", D=TABLE),
    "six.itervalues": call("next(@)", D=TABLE),
    "six.moves.urllib.parse": call("@.quote('a b')"),
    "six.python_2_unicode_compatible": call("@(int)"),
    "numpy.NAN": call("float(@)"),
    "numpy.AxisError": call(),
    "numpy.ComplexWarning": call(),
    "numpy.RankWarning": call(),
    "numpy.alltrue": call("each(@, ARRAYS), each(@, ARRAYS, [0])"),
    "numpy.asfarray": call("each(@, ARRAYS), each(@, ARRAYS, ['f4', int, complex])"),
    "numpy.asscalar": call("each(lambda x: @, ARRAYS)", A="numpy.array(x)"),
    "numpy.cumproduct": call("each(@, ARRAYS), each(@, ARRAYS, [0])"),
    "numpy.in1d": call("each(lambda x, y: @, ARRAYS, ARRAYS)", A="x", REST="y"),
    "numpy.msort": call("each(lambda x: @, ARRAYS[1:])", A="x"),
    "numpy.product": call("each(@, ARRAYS), each(@, ARRAYS, [0])"),
    "numpy.sometrue": call("each(@, ARRAYS), each(@, ARRAYS, [0])"),
    "numpy.trapz": call("each(@, ARRAYS)"),
    "scipy.*": call("@(3)", NAME="arange"),
    "scipy.rand": call("@(2, 3).shape"),
    "scipy.randn": call("@(2, 3).shape"),
    "scipy.power": call("@([-4], 0.5).round(6)"),
    **{
        f"scipy.{name}": call("each(lambda x: @(x).round(6), [-2, 0.5, [-2, 3]])")
        for name in ("arccos", "arcsin", "arctanh", "log", "log10", "log2", "sqrt")
    },
    **{
        f"scipy.{name}": in_old("each(lambda x: @(numpy.array(x, float)).round(6), MATRICES)")
        for name in ("integrate.cumtrapz", "integrate.simps", "integrate.trapz", "linalg.pinv2")
    },
    "scipy.linalg.tril": call("each(@, MATRICES, [-1, 0, 1])"),
    "scipy.linalg.triu": call("each(@, MATRICES, [-1, 0, 1])"),
    "scipy.signal.hanning": oldest("each(@, [0, 1, 2, 5], [True, False])"),
    "PIL.PILLOW_VERSION": oldest("@ == PIL.__version__"),
    "pandas.datetime": call("@(2020, 1, 2)"),
    "pandas.np": call("@.arange(2)"),
    "pandas.util.testing": call(f"@.assert_frame_equal({FRAME}, {FRAME})"),
    "matplotlib.cbook.iterable": oldest("each(@, [[], 1, 'a', None])"),
    "matplotlib.cm.get_cmap": call("@('viridis', 4)(1)"),
    "matplotlib.cm.register_cmap": call(
        "[@('ours', matplotlib.colors.ListedColormap(['r'] * n)) for n in (1, 2)], "
        "matplotlib.colormaps['ours'].N"
    ),
    "itsdangerous.json": call("@.loads('[1]')"),
    **{
        name: call("each(lambda x: str(@(x) + x), TEXTS)")
        for name in ("jinja2.Markup", "jinja2.utils.Markup")
    },
    "markupsafe.soft_unicode": call("each(@, NUMBERS + TEXTS)"),
    "wtforms.fields.html5": call(FIELD.replace("@", "@.EmailField()")),
    "wtforms.widgets.html5": call("@.EmailInput.input_type"),
}

IN_A_LOOP = (
    "(lambda loop, seen: [loop.call_soon(lambda: seen.append(@())), loop.call_soon(loop.stop),"
)
IN_A_LOOP += " loop.run_forever(), seen][3])(asyncio.new_event_loop(), [])"
ROWS = "@.to_dict()"
METHODS = {
    "_frozen_importlib_external.FileFinder.find_module": on(
        "pkgutil.get_importer(json.__path__[0])", "@.name", NAME="'tool'"
    ),
    "PIL.ImageDraw.multiline_textsize": in_old(
        "each(lambda x: @, LABELS)", X=DRAW, TEXT=f"x, {FONT}"
    ),
    "pandas.DataFrame.as_matrix": oldest(X=FRAME),
    "pandas.Series.as_matrix": oldest(X=SERIES),
    "array.array.fromstring": on("array.array('b')", BYTES="b'a'"),
    "builtins.str.removeprefix": on(
        "x", "each(lambda x, y: @, WORDS, ['', 'o', 'on'])", PREFIX="y"
    ),
    "builtins.str.removesuffix": on(
        "x", "each(lambda x, y: @, WORDS, ['', 'n', 'on'])", SUFFIX="y"
    ),
    "matplotlib.FigureCanvasBase.set_window_title": on(
        "matplotlib.pyplot.figure().canvas", TITLE="'a'"
    ),
    "pandas.DataFrame.append": on(
        FRAME,
        f"each(lambda x, y: @.to_dict(), {APPENDED}, [True, False])",
        REST="x, ignore_index=y",
    ),
    "pandas.Series.append": on(SERIES, ROWS, REST=f"[{SERIES}], True"),
    "sklearn.BaseEstimator._validate_data": on("sklearn.base.BaseEstimator()", REST="[[1]]"),
    "_asyncio.Task.all_tasks": on("asyncio.Task", IN_A_LOOP),
    "_asyncio.Task.current_task": on("asyncio.Task", IN_A_LOOP),
    "array.array.tostring": on("array.array('b', [1])"),
    "configparser.RawConfigParser.readfp": on(
        "configparser.ConfigParser()", "@(io.StringIO('[a]'))"
    ),
    "html.HTMLParser.unescape": on(
        "html.parser.HTMLParser()", "each(lambda x: @, TEXTS)", TEXT="x"
    ),
    "threading.Thread.isAlive": on("threading.current_thread()", "@()"),
    "unittest.TestCase.assertEquals": on(CASE, "@(1, 1)"),
    "unittest.TestCase.assertNotEquals": on(CASE, "@(1, 2)"),
    "unittest.TestCase.assertRaisesRegexp": on(CASE, "@(ValueError, 'literal', int, 'a')"),
    "unittest.TestCase.assertRegexpMatches": on(CASE, "@('abc', 'b')"),
    "xml.Element.getchildren": on(TREE, TAGS),
    "xml.Element.getiterator": on(TREE, TAGS, TAG="'b'"),
    "xml.ElementTree.getiterator": on(f"xml.etree.ElementTree.ElementTree({TREE})", TAGS, TAG=""),
    "numpy.ndarray.ptp": on(
        "numpy.array(x)", "each(lambda x, y: @, ARRAYS, [None, 0])", REST="axis=y"
    ),
    "numpy.ndarray.tostring": on(ARRAY),
    "PIL.FreeTypeFont.getoffset": in_old("each(lambda x: @, LABELS)", X=FONT, TEXT="x"),
    "PIL.FreeTypeFont.getsize": in_old("each(lambda x: @, LABELS)", X=FONT, TEXT="x"),
    "PIL.ImageDraw.textsize": in_old("each(lambda x: @, LABELS)", X=DRAW, TEXT=f"x, {FONT}"),
    "PIL.ImageFont.getsize": on(
        "getattr(PIL.ImageFont, 'load_default_imagefont', PIL.ImageFont.load_default)()",
        TEXT="'ag'",
    ),
    "pandas.DataFrame.applymap": on(FRAME, "@(str).to_dict()"),
    "pandas.DataFrame.iteritems": on(FRAME, "[name for name, _ in @()]"),
    "pandas.Index.is_monotonic": on("pandas.Index([1, 2])"),
    "pandas.Series.is_monotonic": on(SERIES),
    "pandas.Series.iteritems": on(SERIES, "list(@())"),
    "sklearn.CountVectorizer.get_feature_names": on(
        "sklearn.feature_extraction.text.CountVectorizer().fit(['aa bb'])"
    ),
    "urllib3.Retry.DEFAULT_METHOD_WHITELIST": on("urllib3.Retry", "sorted(@)"),
}

SCRIPTS = "[point.name for point in @.get('console_scripts') if point.name == 'flask']"
CALLS = {
    "asyncio.get_event_loop": call(
        "[asyncio.set_event_loop(asyncio.new_event_loop()), @.time() > 0]"
    ),
    "builtins.open": call("@.read(3)", PATH="json.__file__", REST=""),
    "hmac.new": oldest("@.hexdigest()", KEY="b'a'", TEXT="b'b'"),
    "importlib.metadata.entry_points": call(SCRIPTS),
    "importlib_metadata.entry_points": call(SCRIPTS),
    "numpy.array": call(FIRST="[1]", REST="ndmin=2"),
    "pandas.$X.drop": on(FRAME, "@.shape", LABELS="'a'", REST=""),
    "pandas.concat": call("@.shape", PARTS=f"[{FRAME}] * 2", REST=""),
    "scipy.linalg.solve": call("@.round(6)", FIRST="[[2, 1], [1, 2]], [1, 2]", REST=""),
    "sklearn.metrics.mean_squared_error": call(FIRST="[0, 0], [2, 2]"),
    "sqlalchemy.select": call("str(@)", COLUMNS="sqlalchemy.column('a'), sqlalchemy.column('b')"),
    "typing.$X._evaluate": Use(
        "@",
        {"X": "typing.ForwardRef('int')", "GLOBALS": "{}", "LOCALS": "{}"},
        sides=("3.11", "new"),
    ),
    "yaml.load": call("each(lambda x: @, ['!!python/tuple [1]', 'a: 1', '', '['])", TEXT="x"),
    "yaml.load_all": call("list(@)", TEXT="'a: 1'"),
}

# Here `@` stands for the keyword with its value, which is `V`.
STUMP = "sklearn.tree.DecisionTree{}(max_depth=1)"
QUEUES = "Queue", "LifoQueue", "PriorityQueue"
KEYWORDS = {
    **{
        f"asyncio.{name}(loop)": call(f"type(asyncio.{name}(@))", V="None")
        for name in ("BoundedSemaphore", "Condition", "Event", "Lock", "Semaphore", *QUEUES)
    },
    **{
        f"asyncio.{name}(loop)": call(
            f"asyncio.set_event_loop(asyncio.new_event_loop()) or "
            f"asyncio.get_event_loop().run_until_complete({code})",
            V="None",
        )
        for name, code in {
            "as_completed": "next(iter(asyncio.as_completed([asyncio.sleep(0, 1)], @)))",
            "gather": "asyncio.gather(asyncio.sleep(0, 1), @)",
            "shield": "asyncio.shield(asyncio.sleep(0, 1), @)",
            "sleep": "asyncio.sleep(0, 1, @)",
            "wait_for": "asyncio.wait_for(asyncio.sleep(0, 1), 9, @)",
        }.items()
    },
    "asyncio.wait(loop)": call("type(asyncio.wait([], @))", V="None"),
    **{
        f"asyncio.{name}(loop)": call(f"asyncio.iscoroutine(asyncio.{name}(None, @))", V="None")
        for name in ("create_subprocess_exec", "open_connection", "start_server")
    },
    "gettext.translation(codeset)": call(
        "gettext.translation('a', fallback=True, @).gettext('b')", V="'utf-8'"
    ),
    "json.load(encoding)": call("json.load(io.StringIO('[1]'), @)", V="'utf-8'"),
    "json.loads(encoding)": call("json.loads('[1]', @)", V="'utf-8'"),
    "pandas.$X.to_csv(line_terminator)": call(f"{FRAME}.to_csv(@)", V="';'"),
    **{
        f"sklearn.{family}{kind}(base_estimator)": call(
            f"sklearn.ensemble.{family}{kind}(@).fit({ARRAY}, [0, 1]).estimators_[0].max_depth",
            V=STUMP.format(kind),
        )
        for family in ("AdaBoost", "Bagging")
        for kind in ("Classifier", "Regressor")
    },
    "sklearn.AgglomerativeClustering(affinity)": call(
        f"sklearn.cluster.AgglomerativeClustering(1, linkage='single', compute_distances=True, @)"
        f".fit({ARRAY}).distances_",
        V="'l1'",
    ),
    "sklearn.CalibratedClassifierCV(base_estimator)": call(
        "sklearn.calibration.CalibratedClassifierCV(cv=2, @).fit([[0], [1]] * 2, [0, 1] * 2)"
        ".predict_proba([[0], [9]]).round(2)",
        V=STUMP.format("Classifier"),
    ),
    "sklearn.OneHotEncoder(sparse)": call(
        f"sklearn.preprocessing.OneHotEncoder(@).fit_transform({ARRAY})", V="False"
    ),
    "sklearn.check_X_y(force_all_finite)": call(
        "sklearn.utils.check_X_y([[math.nan]], [1], @)", V="False"
    ),
    "sklearn.check_array(force_all_finite)": call(
        "sklearn.utils.check_array([[math.nan]], @)", V="False"
    ),
}
