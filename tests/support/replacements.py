"""A use of each entry of `fix`'s table that is more than a second name for one object."""

from typing import NamedTuple


class Use(NamedTuple):
    code: str
    """An expression, in which `@` stands for the old form and then for the new one."""
    holes: dict = {}  # noqa: RUF012
    before: str = ""
    """What it used to give, where no supported Python has the old form."""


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
TEXT = "'a b/<é>&amp;%20\"'"
TABLE = "{'a': 1}"
FILTER = "(lambda e: e.filters.update(f=@(lambda first, v: v + 1)) or e.from_string('{{ 1|f }}')"
FILTER += ".render())(jinja2.Environment())"
GLOBAL = "jinja2.Template('{{ f(1) }}').render(f=@(lambda first, v: v + 1))"
FIELD = "str(type('F', (wtforms.Form,), {'a': @})().a)"
SPEC = "(['a', 'b'], 'c', 'd', (1,), ['e'], {'e': 2}, {'a': int, 'return': str})"
STEPS = "lambda: (yield from asyncio.sleep(0, 1)), lambda: 2, lambda: asyncio.sleep(0, 3)"
COROUTINES = f"[(asyncio.run(f()), asyncio.iscoroutinefunction(f)) for f in map(@, [{STEPS}])]"
HEADERS = ["", "a", 'A/b; C="d;\\"e" ; f = g;h', 'a; b="c\\\\"']
ORDER = "[(str(a), a.version, a < b, a == b, a >= str(b)) for a in V for b in V]"
QUERY = "werkzeug.datastructures.MultiDict([('b', 'é &'), ('a', 1), ('b', None), ('b', b'c')])"
MODULES = "[('json', None), ('sys', None), ('tool', json.__path__)]"

# By the old name; or by the new one, where an old name has two.
NAMES = {
    "_getargspec": call("repr(@(lambda a, b=1, *c, **d: 0))"),
    "_escape": Use("@('<\"'), @('\"', True)", before="'&lt;\"', '&quot;'"),
    "_register_cmap": call(
        "[@('ours', matplotlib.colors.ListedColormap(['r'])), matplotlib.colormaps['ours'].N][1]"
    ),
    **{
        f"ast.{name}": call("[(isinstance(@(s=v), @), @(v).n) for v in (1, True, None, 'a', b'a')]")
        for name in ("Bytes", "Str")
    },
    "ast.Num": call("[(isinstance(@(n=v), @), @(v).n) for v in (1, True, 1.5, 'a')]"),
    "ast.NameConstant": call("[isinstance(@(value=v), @) for v in (1, True, None)]"),
    "types.Union": Use("isinstance(int | str, @)", before="True"),
    "platform.linux_distribution": Use("len(@(full_distribution_name=False))", before="3"),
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
    "scipy.linalg.kron": call(f"@({ARRAY}, {ARRAY})"),
    "scipy.stats.binom_test": call("round(@(3, 10, 0.2), 6), round(@([3, 7]), 6)"),
    "sklearn.utils._param_validation._MissingValues": Use(
        "@().is_satisfied_by(None)", before="True"
    ),
    "sklearn.utils.fixes.loguniform": call("round(@(1, 9).median(), 6)"),
    "sklearn.utils.linear_assignment_.linear_assignment": Use(
        "@.tolist()", {"COSTS": ARRAY}, before="[[0, 1], [1, 0]]"
    ),
    "django.core.files.storage.get_storage_class": call("@().__name__, @('io.BytesIO')"),
    "django.utils.functional.curry": call("type('A', (), {'f': @(lambda a, b: a, 1)})().f()"),
    "flask.signals.signals_available": Use("@", before="True"),
    "werkzeug.http.parse_authorization_header": call("@('Basic YTpi').password, @(None)"),
    "werkzeug.urls.url_unparse": call("@(('http', 'a.test', '/b', 'c', 'd'))"),
    "werkzeug.urls.url_unquote_plus": call(f"@({TEXT} + '+')"),
    "networkx.OrderedDiGraph": call("list(@([(2, 1), (0, 2)]).edges)"),
    "networkx.OrderedGraph": call("list(@([(2, 1), (0, 2)]).edges)"),
    "networkx.to_numpy_matrix": call(REST="networkx.path_graph(2)"),
    "sqlalchemy.engine.RowProxy": Use("issubclass(@, collections.abc.Sequence)", before="True"),
    "flask.ext.*": Use("@.__name__", {"NAME": "wtf"}, before="'flask_wtf'"),
    "werkzeug.contrib.cache": Use("@.SimpleCache().add('a', 1)", before="True"),
    "django.utils.baseconv.base62.decode": call("@('-aZ')"),
    "django.utils.baseconv.base62.encode": call("@(-12345)"),
    "markdown.version": call("@[:2]"),
    "markdown.version_info": call("@[0], len(@)"),
    "docutils.nodes.reprunicode": call("@(1) + 'é'"),
    "asyncio.coroutine": call(COROUTINES),
    "asyncio.coroutines.coroutine": call(COROUTINES),
    "cgi.parse_header": call(f"list(map(@, {HEADERS}))"),
    "distutils.sysconfig.get_python_lib": call("os.path.basename(@)"),
    "distutils.util.get_platform": call("@()"),
    "distutils.util.strtobool": call("@('Yes'), @('off')"),
    "distutils.version.LooseVersion": call(
        f"(lambda V: {ORDER})(list(map(@, ['1.10', '1.9.0rc1', '1.9', '2.0+cu1'])))"
    ),
    "distutils.version.StrictVersion": call(
        f"(lambda V: {ORDER})(list(map(@, ['1.10', '1.9.0b1', '1.9', '1.9.0', '1.9a2'])))"
    ),
    "enum.StrEnum": call("[f'{a} {a!s}' for a in @('E', ['A'])]"),
    "imp.cache_from_source": call("@('a.py').partition('.')[0]"),
    "imp.find_module": call(f"[(bool(f), e) for f, _, e in itertools.starmap(@, {MODULES})]"),
    "imp.load_module": call(
        "@('one', open(colorsys.__file__), colorsys.__file__, ('.py', 'r', 1)).ONE_THIRD,"
        "@('two', None, json.__path__[0], ('', '', 5)).loads('1')"
    ),
    "imp.load_source": call("@('three', colorsys.__file__).ONE_THIRD, 'three' in sys.modules"),
    "inspect.ArgSpec": call("@(1, 2, 3, 4)._asdict()"),
    "inspect.formatargspec": call(f"@(*{SPEC}), @(['a'], kwonlyargs=['b'], formatarg=repr)"),
    "itertools.pairwise": call("list(@(iter('abc')))"),
    "os.errno": Use("@.ENOENT", before="2"),
    "pkgutil.find_loader": call("@('this').name, @('absent')"),
    "pkgutil.get_loader": call("@(json).name, @('this').name, @('absent')"),
    "plistlib.readPlistFromBytes": call("@(plistlib.dumps([1]))"),
    "plistlib.writePlistToBytes": call("@([1])"),
    "re._pattern_type": Use("@", before="type(re.compile(''))"),
    "ssl.wrap_socket": call("int(@(socket.socket(), cert_reqs=2).context.verify_mode)"),
    "types.NoneType": call(),
    "PIL._util.isPath": Use("@('a'), @(1)", before="True, False"),
    "flask.helpers.safe_join": call("@('a', 'b')"),
    "flask._app_ctx_stack": call("flask.Flask('b').app_context().push() or @.top.app.name"),
    "flask._request_ctx_stack": call(
        "flask.Flask('b').test_request_context('/c').push() or @.top.request.path"
    ),
    "werkzeug.urls.url_parse": call("tuple(@('http://a.test:1/b;c?d#e'))"),
    "flask.safe_join": call("@('a', 'b')"),
    "flask.json.JSONDecoder": call("@().decode('[1]')"),
    "flask.json.JSONEncoder": call("@().encode([datetime.date(2020, 1, 2), uuid.UUID(int=1)])"),
    "matplotlib.pyplot.register_cmap": call(
        "[@(cmap=matplotlib.colors.ListedColormap(['r'], 'a')), matplotlib.colormaps['a'].N][1]"
    ),
    "marshmallow.__version_info__": call("@ >= (3, 0, 0)"),
    "urllib3.util.ssl_.DEFAULT_CIPHERS": call(),
    "numpy.sctypes": call("[[numpy.dtype(kind).char for kind in kinds] for kinds in @.values()]"),
    "pydantic.v1": call("@.create_model('M', a=(typing.Optional[str], ...))(a=1).dict()"),
    "pyparsing.operatorPrecedence": call("@(pyparsing.Word('a'), []).parseString('a')[0]"),
    "scipy._lib._util._lazywhere": call(
        f"@({ARRAY} > 1, [{ARRAY}], numpy.sqrt, numpy.eye(2)),"
        "@([False, True], [[2.0, 3.0]], abs, f2=numpy.negative)"
    ),
    "sklearn.utils.metaestimators.if_delegate_has_method": call(
        "[hasattr(type('A', (), {'a': a, 'upper': @(('b', 'a'))(str.upper)})(), 'upper')"
        " for a in ('', 1)]"
    ),
    "sklearn.utils.safe_indexing": Use("@(['a', 'b'], [1])", before="['b']"),
    "sqlalchemy.orm.relation": call("@('A').argument"),
    "werkzeug.urls.url_decode": call("@('a=1&a=%C3%A9+&b=&c'), @(b'b=&c', include_empty=False)"),
    "base64.decodestring": call("@(b'YQ==')"),
    "base64.encodestring": call("@(b'a')"),
    "cgi.escape": Use("@", {"TEXT": "'<\"'"}, before="'&lt;\"'"),
    "cgi.parse_qs": Use("@('a=1')", before="{'a': ['1']}"),
    "cgi.parse_qsl": Use("@('a=1')", before="[('a', '1')]"),
    "configparser.SafeConfigParser": call("@({'a': '%(b)s', 'b': 'c'}).get('DEFAULT', 'a')"),
    "dummy_threading": call("@.Lock().acquire()"),
    "fractions.gcd": call("@(12, 18)"),
    "imp.get_magic": call("@[2:]"),
    "imp.new_module": call("@('name')"),
    "imp.reload": call("@(colorsys).__name__"),
    "inspect.getargspec": call("tuple(@(lambda a, b=1, *c, **d: 0)[:4])"),
    "locale.format": call("@('%d', 1000)"),
    "time.clock": Use("type(@())", before="float"),
    "typing.io": call("@.TextIO"),
    "typing.re": call("@.Pattern is typing.Pattern"),
    "unittest.makeSuite": call("@.countTestCases()", CASE="unittest.FunctionTestCase.__base__"),
    "xml.etree.cElementTree": call("@.fromstring('<a/>').tag"),
    "distutils.spawn.find_executable": call("os.path.basename(@)", NAME="'sh'"),
    "distutils.sysconfig.get_config_var": call("@('SHLIB_SUFFIX')"),
    "ConfigParser": Use("@", before="six.moves.configparser"),
    "Queue": Use("@", before="six.moves.queue"),
    "__builtin__": Use("@", before="six.moves.builtins"),
    "cPickle": Use("@", before="six.moves.cPickle"),
    "builtins.basestring": Use("isinstance('a', @)", before="isinstance('a', six.string_types)"),
    "builtins.long": Use("@('7')", before="7"),
    "builtins.reduce": Use("@", before="six.moves.reduce"),
    "builtins.unichr": Use("@", before="six.unichr"),
    "builtins.unicode": Use("@", before="six.text_type"),
    "builtins.xrange": Use("@", before="six.moves.xrange"),
    "itertools.ifilter": Use("@", before="six.moves.filter"),
    "itertools.imap": Use("@", before="six.moves.map"),
    "itertools.izip": Use("@", before="six.moves.zip"),
    "itertools.izip_longest": Use("@", before="six.moves.zip_longest"),
    "string.letters": Use("@[::26]", before="'aA'"),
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
    "numpy.alen": call("@([1, 2])"),
    "numpy.alltrue": call(f"@({ARRAY}, 0)"),
    "numpy.asfarray": call(f"@({ARRAY}), @([1], 'f4'), @([1], int)"),
    "numpy.asscalar": call(A="numpy.array([3])"),
    "numpy.cumproduct": call(f"@({ARRAY})"),
    "numpy.in1d": call(A=ARRAY, REST="[1, 2]"),
    "numpy.msort": call(A=ARRAY),
    "numpy.product": call(f"@({ARRAY}, 0)"),
    "numpy.sometrue": call(f"@({ARRAY}, 0)"),
    "numpy.trapz": call(f"@({ARRAY})"),
    "scipy.*": call("@(3)", NAME="arange"),
    "scipy.rand": call("@(2, 3).shape"),
    "scipy.randn": call("@(2, 3).shape"),
    "scipy.power": call("@([-4], 0.5).round(6)"),
    **{
        f"scipy.{name}": call("@([-2]).round(6)")
        for name in ("arccos", "arcsin", "arctanh", "log", "log10", "log2", "sqrt")
    },
    **{
        f"scipy.{name}": call("@(numpy.arange(9.0).reshape(3, 3) ** 2).round(6)")
        for name in ("integrate.cumtrapz", "integrate.simps", "integrate.trapz", "linalg.pinv2")
    },
    "scipy.linalg.tril": call(f"@({ARRAY})"),
    "scipy.linalg.triu": call(f"@({ARRAY})"),
    "scipy.signal.hanning": Use("@(3)", before="numpy.hanning(3)"),
    "PIL.PILLOW_VERSION": Use("type(@)", before="str"),
    "pandas.datetime": call("@(2020, 1, 2)"),
    "pandas.np": call("@.arange(2)"),
    "pandas.util.testing": call(f"@.assert_frame_equal({FRAME}, {FRAME})"),
    "matplotlib.cbook.iterable": Use("@([]), @(1)", before="True, False"),
    "matplotlib.cm.get_cmap": call("@('viridis', 4)(1)"),
    "matplotlib.cm.register_cmap": call(
        "[@, matplotlib.colormaps['mine'].N][1]",
        MAP="matplotlib.colors.ListedColormap(['r'], 'mine')",
    ),
    "django.conf.urls.url": call("@('^a/(?P<b>.)$', id).resolve('a/c').kwargs"),
    "django.contrib.staticfiles.templatetags.staticfiles.static": call("@('a.css')"),
    "django.shortcuts.render_to_response": call("@.content", REST=f"'page', {TABLE}"),
    "django.utils.decorators.available_attrs": call("@[:4]", FUNCTION="json.loads"),
    "django.utils.encoding.python_2_unicode_compatible": call("@(int)"),
    "django.utils.http.is_safe_url": call("@('//a.test/', {'a.test'}), @('//b.test/', None)"),
    **{
        f"django.utils.http.url{name}": call(f"@({TEXT})")
        for name in ("quote", "quote_plus", "unquote", "unquote_plus")
    },
    "django.utils.text.unescape_entities": call(f"@({TEXT})"),
    "django.utils.timezone.utc": call("datetime.datetime(2020, 1, 2, tzinfo=@).isoformat()"),
    "click.get_os_args": call("len(@)"),
    "click.get_terminal_size": call("len(@())"),
    "click.termui.get_terminal_size": call("len(@())"),
    "itsdangerous.json": call("@.loads('[1]')"),
    **{f"jinja2.{kind}filter": call(FILTER) for kind in ("context", "environment", "evalcontext")},
    **{
        f"jinja2.{kind}function": call(GLOBAL) for kind in ("context", "environment", "evalcontext")
    },
    **{
        name: call("str(@('<a>'))")
        for name in ("jinja2.Markup", "jinja2.escape", "jinja2.utils.Markup", "jinja2.utils.escape")
    },
    "markupsafe.soft_unicode": call("@(1)"),
    "werkzeug.security.safe_str_cmp": call("@('é', 'é'), @('a', b'a'), @(b'a', b'b')"),
    "werkzeug.urls.url_encode": call(f"@({QUERY}), @({{'b': [1, 2], 'a': 3}}, sort=True)"),
    "werkzeug.urls.url_join": call("@('/a/b', 'c')"),
    "werkzeug.urls.url_quote": call(f"@({TEXT}), @(1), @('a/?', safe='?', unsafe='/')"),
    "werkzeug.urls.url_quote_plus": call(f"@({TEXT})"),
    "werkzeug.urls.url_unquote": call(f"@({TEXT})"),
    "werkzeug.utils.escape": call("str(@('<a>'))"),
    "werkzeug.wrappers.BaseRequest": call("@.from_values('/a').path"),
    "werkzeug.wrappers.BaseResponse": call("@('a').data"),
    "flask_wtf.Form": Use("hasattr(@, 'validate_on_submit')", before="True"),
    "wtforms.TextField": call(FIELD.replace("@", "@()")),
    "wtforms.fields.TextField": call(FIELD.replace("@", "@()")),
    "wtforms.fields.html5": call(FIELD.replace("@", "@.EmailField()")),
    "wtforms.validators.Required": call(FIELD.replace("@", "wtforms.StringField('a', [@()])")),
    "wtforms.widgets.HTMLString": call("str(@('<a>') + '<'), str(@('<a>').__html__())"),
    "wtforms.widgets.html5": call("@.EmailInput.input_type"),
    "markdown.util.etree": call("@.fromstring('<a/>').tag"),
    "pydantic.BaseSettings": call("type('S', (@,), {'__annotations__': {'pwd': str}})().pwd > ''"),
    "networkx.from_numpy_matrix": call(f"list(@({ARRAY}).edges)"),
    "networkx.from_scipy_sparse_matrix": call(f"list(@(scipy.sparse.csr_matrix({ARRAY})).edges)"),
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
    "PIL.ImageDraw.multiline_textsize": on(
        "PIL.ImageDraw.Draw(PIL.Image.new('L', (9, 9)))", TEXT=f"'ag' + chr(10) + 'b', {FONT}"
    ),
    "pandas.DataFrame.as_matrix": Use("@", {"X": FRAME}, before=f"{FRAME}.values"),
    "pandas.Series.as_matrix": Use("@", {"X": SERIES}, before=f"{SERIES}.values"),
    "array.array.fromstring": on("array.array('b')", BYTES="b'a'"),
    "builtins.str.removeprefix": on("'aab'", PREFIX="'a'"),
    "builtins.str.removesuffix": on("'abb'", SUFFIX="'b'"),
    "matplotlib.FigureCanvasBase.set_window_title": on(
        "matplotlib.pyplot.figure().canvas", TITLE="'a'"
    ),
    "pandas.DataFrame.append": on(FRAME, ROWS, REST="{'a': 3}, ignore_index=True"),
    "pandas.Series.append": on(SERIES, ROWS, REST=f"[{SERIES}], True"),
    "sklearn.BaseEstimator._validate_data": on("sklearn.base.BaseEstimator()", REST="[[1]]"),
    "_asyncio.Task.all_tasks": on("asyncio.Task", IN_A_LOOP),
    "_asyncio.Task.current_task": on("asyncio.Task", IN_A_LOOP),
    "array.array.tostring": on("array.array('b', [1])"),
    "configparser.RawConfigParser.readfp": on(
        "configparser.ConfigParser()", "@(io.StringIO('[a]'))"
    ),
    "html.HTMLParser.unescape": on("html.parser.HTMLParser()", TEXT=TEXT),
    "threading.Thread.isAlive": on("threading.current_thread()", "@()"),
    "unittest.TestCase.assertEquals": on(CASE, "@(1, 1)"),
    "unittest.TestCase.assertNotEquals": on(CASE, "@(1, 2)"),
    "unittest.TestCase.assertRaisesRegexp": on(CASE, "@(ValueError, 'literal', int, 'a')"),
    "unittest.TestCase.assertRegexpMatches": on(CASE, "@('abc', 'b')"),
    "xml.Element.getchildren": on(TREE, TAGS),
    "xml.Element.getiterator": on(TREE, TAGS, TAG="'b'"),
    "xml.ElementTree.getiterator": on(f"xml.etree.ElementTree.ElementTree({TREE})", TAGS, TAG=""),
    "numpy.ndarray.ptp": on(ARRAY, REST="axis=0"),
    "numpy.ndarray.tostring": on(ARRAY),
    "PIL.FreeTypeFont.getoffset": on(FONT, TEXT="'ag'"),
    "PIL.FreeTypeFont.getsize": on(FONT, TEXT="'ag'"),
    "PIL.ImageDraw.textsize": on(
        "PIL.ImageDraw.Draw(PIL.Image.new('L', (9, 9)))", TEXT=f"'ag', {FONT}"
    ),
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
    "django.HttpRequest.is_ajax": on(
        "django.test.RequestFactory().get('/', HTTP_X_REQUESTED_WITH='XMLHttpRequest')"
    ),
    "click.Group.resultcallback": on("click.Group()", "@()(abs)"),
    "urllib3.Retry.DEFAULT_METHOD_WHITELIST": on("urllib3.Retry", "sorted(@)"),
}

SCRIPTS = "[point.name for point in @.get('console_scripts') if point.name == 'flask']"
CALLS = {
    "asyncio.get_event_loop": call(
        "[asyncio.set_event_loop(asyncio.new_event_loop()), @.time() > 0]"
    ),
    "builtins.open": call("@.read(3)", PATH="json.__file__", REST=""),
    "hmac.new": Use("@.name", {"KEY": "b'a'", "TEXT": "b'b'"}, before="'hmac-md5'"),
    "importlib.metadata.entry_points": call(SCRIPTS),
    "importlib_metadata.entry_points": call(SCRIPTS),
    "numpy.array": call(FIRST="[1]", REST="ndmin=2"),
    "pandas.$X.drop": on(FRAME, "@.shape", LABELS="'a'", REST=""),
    "pandas.concat": call("@.shape", PARTS=f"[{FRAME}] * 2", REST=""),
    "scipy.linalg.solve": call("@.round(6)", FIRST="[[2, 1], [1, 2]], [1, 2]", REST=""),
    "sklearn.metrics.mean_squared_error": call(FIRST="[0, 0], [2, 2]"),
    "sqlalchemy.select": call("str(@)", COLUMNS="sqlalchemy.column('a'), sqlalchemy.column('b')"),
    "typing.$X._evaluate": Use(
        "@", {"X": "typing.ForwardRef('int')", "GLOBALS": "{}", "LOCALS": "{}"}, before="int"
    ),
    "yaml.load": call(TEXT="'!!python/tuple [1]'"),
    "yaml.load_all": call("list(@)", TEXT="'a: 1'"),
}

# Here `@` stands for the keyword with its value, which is `V`.
STUMP = "sklearn.tree.DecisionTree{}(max_depth=1)"
SENT = "flask.Flask('a').test_request_context().push() or "
SENT += "flask.send_file(json.__file__, @).headers"
KEYWORDS = {
    **{
        f"asyncio.{name}(loop)": call(f"type(asyncio.{name}(@))", V="None")
        for name in ("BoundedSemaphore", "Condition", "Event", "Lock", "Queue", "Semaphore")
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
    "attr.ib(convert)": call("attr.make_class('A', {'a': attr.ib(@)})('1').a", V="int"),
    "gettext.translation(codeset)": call(
        "gettext.translation('a', fallback=True, @).gettext('b')", V="'utf-8'"
    ),
    "json.load(encoding)": call("json.load(io.StringIO('[1]'), @)", V="'utf-8'"),
    "marshmallow.*(default)": call("marshmallow.fields.Int(@).dump_default", V="1"),
    "marshmallow.*(missing)": call("marshmallow.fields.Int(@).load_default", V="1"),
    "json.loads(encoding)": call("json.loads('[1]', @)", V="'utf-8'"),
    "pandas.to_csv(line_terminator)": call(f"{FRAME}.to_csv(@)", V="';'"),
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
    "django.Signal(providing_args)": call("django.dispatch.Signal(@).send(None, a=1)", V="['a']"),
    "flask.send_file(add_etags)": call(f"'ETag' in ({SENT})", V="False"),
    "flask.send_file(attachment_filename)": call(f"({SENT})['Content-Disposition']", V="'a.txt'"),
    "flask.send_file(cache_timeout)": call(f"({SENT})['Cache-Control']", V="5"),
    "urllib3.Retry(method_whitelist)": call("urllib3.Retry(@).allowed_methods", V="['PUT']"),
    **{
        f"httpx.{name}(proxies)": call(
            f"[key.pattern for key in httpx.{name}(trust_env=False, @)._mounts]",
            V="'http://a.test'",
        )
        for name in ("AsyncClient", "Client")
    },
    "dataclasses.dataclass(slots)": call(
        "dataclasses.dataclass(@)(type('A', (), {'__annotations__': {'a': int}}))(1).a", V="True"
    ),
}
