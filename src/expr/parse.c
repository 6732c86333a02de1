/* The syntax of expressions. It is C's, but &, ^ and | bind more tightly than comparisons, so that
 * `flags & 4 == 4` means what it seems to. */
#include "base/words.h"
#include "expr/literal.h"

/* This also bounds the depth of every walk over the tree. */
#define MAX_PARTS 512
#define SPACES " \t\r\n"

enum level {
	LEVEL_OR,
	LEVEL_AND,
	LEVEL_COMPARISON,
	LEVEL_BIT_OR,
	LEVEL_BIT_XOR,
	LEVEL_BIT_AND,
	LEVEL_SHIFT,
	LEVEL_SUM,
	LEVEL_PRODUCT,
	LEVEL_OPERAND,
};

/* Longer spellings come before their prefixes. */
static const struct infix {
	const char *spelling;
	enum level level;
	enum expr_kind kind;
	enum term_op op;
} infixes[] = {
	{ "||", LEVEL_OR, EXPR_OR },
	{ "&&", LEVEL_AND, EXPR_AND },
	{ "<<", LEVEL_SHIFT, EXPR_ARITHMETIC, OP_SHIFT_LEFT },
	{ ">>", LEVEL_SHIFT, EXPR_ARITHMETIC, OP_SHIFT_SIGNED },
	{ "==", LEVEL_COMPARISON, EXPR_COMPARISON, OP_EQUAL },
	{ "!=", LEVEL_COMPARISON, EXPR_COMPARISON, OP_UNEQUAL },
	{ "<=", LEVEL_COMPARISON, EXPR_COMPARISON, OP_AT_MOST },
	{ ">=", LEVEL_COMPARISON, EXPR_COMPARISON, OP_AT_LEAST },
	{ "<", LEVEL_COMPARISON, EXPR_COMPARISON, OP_LESS },
	{ ">", LEVEL_COMPARISON, EXPR_COMPARISON, OP_GREATER },
	{ "~", LEVEL_COMPARISON, EXPR_MATCH },
	{ "|", LEVEL_BIT_OR, EXPR_ARITHMETIC, OP_OR },
	{ "^", LEVEL_BIT_XOR, EXPR_ARITHMETIC, OP_XOR },
	{ "&", LEVEL_BIT_AND, EXPR_ARITHMETIC, OP_AND },
	{ "+", LEVEL_SUM, EXPR_ARITHMETIC, OP_ADD },
	{ "-", LEVEL_SUM, EXPR_ARITHMETIC, OP_SUBTRACT },
	{ "*", LEVEL_PRODUCT, EXPR_ARITHMETIC, OP_MULTIPLY },
	{ "/", LEVEL_PRODUCT, EXPR_ARITHMETIC, OP_DIVIDE },
	{ "%", LEVEL_PRODUCT, EXPR_ARITHMETIC, OP_MODULO },
};

static const struct keyword {
	const char *spelling;
	enum literal_kind literal;
	uint64_t number;
} keywords[] = {
	{ "true", LITERAL_BOOL, 1 },
	{ "false", LITERAL_BOOL },
	{ "NULL", LITERAL_WORD },
	{ "nullptr", LITERAL_WORD },
};

/* Their arguments are an `e`xpression, a `t`ype or a `m`ember. */
static const struct builtin {
	const char *opening, *arguments, *usage;
	enum expr_kind kind;
} builtins[] = {
	{ "len(", "e", "len(VALUE)", EXPR_LEN },
	{ "type(", "e", "type(VALUE)", EXPR_TYPE },
	{ "chain(", "em", "chain(POINTER, MEMBER)", EXPR_CHAIN },
	{ "container_of(", "etm", "container_of(POINTER, TYPE, MEMBER)", EXPR_CONTAINER_OF },
	{ "sizeof(", "e", "sizeof(TYPE) or sizeof(VALUE)", EXPR_SIZEOF },
};

struct parser {
	struct arena *arena;
	const char *line, *at;
	size_t parts;
	bool is_bare; /* in a word, outside all brackets */
	bool awaits_colon; /* between ? and : */
	bool is_index;
};

static struct error *parse_choice(struct parser *p, const struct expr **out);
static struct error *parse_unary(struct parser *p, const struct expr **out);

static char peek(struct parser *p)
{
	p->at += p->is_bare ? 0 : strspn(p->at, SPACES);
	return *p->at;
}

static bool accept(struct parser *p, const char *token)
{
	return peek(p) && skip_prefix(&p->at, token);
}

static struct error *refuse(struct parser *p, const char *needed)
{
	if (peek(p) == '=')
		return syntax_error(p->line, p->at, "'==' compares");
	if (*p->at == ',' && p->is_bare)
		return syntax_error(p->line, p->at, "spaces separate values, not commas");
	struct error *err = syntax_error(p->line, p->at, "%s is needed here", needed);
	if (p->is_bare && isspace((unsigned char)*p->at))
		return error_hint(err, "a space ends a value, unless it stands in parentheses");
	return err;
}

static struct error *finish(struct parser *p, struct expr node, const struct expr **out)
{
	if (++p->parts > MAX_PARTS)
		return error_new(ERR_LIMIT, "an expression has at most %d parts", MAX_PARTS);
	node.line = p->line;
	for (node.end = p->at; node.end > node.start && isspace((unsigned char)node.end[-1]);)
		node.end--;
	*out = ARENA_COPY(p->arena, &node, 1);
	return NULL;
}

/* A parser for what stands between brackets. */
static struct parser inside(const struct parser *p)
{
	return (struct parser){ p->arena, p->line, p->at, p->parts };
}

static struct error *leave(struct parser *p, struct parser *inner, const char *bracket)
{
	if (!accept(inner, bracket))
		return refuse(inner, *bracket == ')' ? "')'" : "']'");
	p->at = inner->at;
	p->parts = inner->parts;
	return NULL;
}

static struct error *parse_parenthesised(struct parser *p, const struct expr **out)
{
	struct parser inner = inside(p);
	TRY(parse_choice(&inner, out));
	return leave(p, &inner, ")");
}

static size_t qualified_size(const char *at)
{
	size_t size = identifier_size(at);
	while (size && starts_with(at + size, "::") && identifier_size(at + size + 2))
		size += 2 + identifier_size(at + size + 2);
	return size;
}

static bool is_among(const char *word, size_t size, const char *words)
{
	for (const char *at = words; (at = memmem(at, strlen(at), word, size)); at++) {
		if (at[-1] == ' ' && at[size] == ' ')
			return true;
	}
	return false;
}

static bool is_basic_type(const char *word, size_t size)
{
	return is_among(word, size,
			" char short int long signed unsigned float double bool _Bool void "
			"u8 u16 u32 u64 s8 s16 s32 s64 i8 i16 i32 i64 usize isize ") ||
	       (size > 2 && starts_with(word + size - 2, "_t"));
}

static const char *skip_template_arguments(const char *at)
{
	int angles = 0, parentheses = 0;
	for (const char *inner = at; *at == '<' && *inner && !strchr("|=!\"", *inner); inner++) {
		angles += (*inner == '<') - (*inner == '>');
		parentheses += (*inner == '(') - (*inner == ')');
		if (parentheses < 0 || (!angles && is_name_byte(inner[1])))
			break; /* they were comparisons */
		if (!angles)
			return inner + 1 +
			       (starts_with(inner + 1, "::") ? 2 + qualified_size(inner + 3) : 0);
	}
	return at;
}

/* Takes what could be a type. True if it could be nothing else. */
static bool take_type(struct parser *p, struct type_name *out)
{
	*out = (struct type_name){ "" };
	bool is_certain = false;
	for (size_t size; peek(p) && ((size = qualified_size(p->at)) || *p->at == '*');
	     p->at += size) {
		if (!size && *out->name) {
			out->stars++;
			size = 1;
		} else if (size && is_among(p->at, size, " const volatile restrict ")) {
			is_certain = true;
		} else if (size && !out->stars && *p->at != '$') {
			/* As in a<b && c> d. */
			if (strchr(out->name, '<'))
				break;
			is_certain |= *out->name || is_basic_type(p->at, size);
			size = (size_t)(skip_template_arguments(p->at + size) - p->at);
			out->name = arena_printf(p->arena, "%s%s%.*s", out->name,
						 *out->name ? " " : "", (int)size, p->at);
		} else {
			break;
		}
	}
	return *out->name && (is_certain || out->stars || strchr(out->name, '<'));
}

/* Without the program's names, (a)-b is a difference and (size_t)-b a cast by their looks. */
static bool take_cast(struct parser *p, struct type_name *out)
{
	struct parser inner = inside(p);
	bool is_certain = take_type(&inner, out);
	if (!*out->name || !accept(&inner, ")"))
		return false;
	inner.is_bare = p->is_bare && !is_certain;
	char next = peek(&inner);
	if (!is_name_byte(next) && next != '(' &&
	    !(is_certain && next && strchr("*&-+~!%@'\"", next) && inner.at[1] != '=' &&
	      !starts_with(inner.at, "&&") && !starts_with(inner.at, "->")))
		return false;
	p->at = inner.at;
	return true;
}

bool expr_lists_types(struct arena *arena, const char *text)
{
	struct parser p = { arena, text, text };
	struct type_name type;
	if (!accept(&p, "("))
		return false;
	bool is_certain = peek(&p) == ')';
	for (bool goes_on = !is_certain; goes_on; is_certain |= goes_on) {
		is_certain |= take_type(&p, &type);
		is_certain |= accept(&p, "&&") || accept(&p, "&") || accept(&p, "...");
		goes_on = accept(&p, ",");
	}
	return is_certain && accept(&p, ")") && strchr("%:@;" SPACES, *p.at);
}

static struct error *parse_member(struct parser *p, const char **out)
{
	peek(p);
	size_t size = identifier_size(p->at), digits = strspn(p->at, "0123456789");
	if (!size && !digits)
		return refuse(p, "a member's name");
	/* Rust's debug info calls a tuple's fields __0, __1 and so on. */
	*out = arena_printf(p->arena, "%s%.*s", digits ? "__" : "", (int)(size + digits), p->at);
	p->at += size + digits;
	return NULL;
}

static struct error *parse_call_argument(struct parser *p, char kind, struct expr *call)
{
	if (kind == 'e')
		return parse_choice(p, &call->a);
	if (kind == 't')
		return take_type(p, &call->type) || *call->type.name ? NULL : refuse(p, "a type");
	TRY(parse_member(p, &call->name));
	for (const char *next = NULL; accept(p, ".");) {
		TRY(parse_member(p, &next));
		call->name = arena_printf(p->arena, "%s.%s", call->name, next);
	}
	return NULL;
}

static struct error *parse_call(struct parser *p, const struct builtin *builtin, struct expr *call)
{
	call->kind = builtin->kind;
	p->at += strlen(builtin->opening);
	struct parser inner = inside(p);
	if (call->kind == EXPR_SIZEOF && take_type(&inner, &call->type) && peek(&inner) == ')')
		return leave(p, &inner, ")");
	inner = inside(p);
	for (const char *kind = builtin->arguments; *kind; kind++) {
		if (kind > builtin->arguments && !accept(&inner, ","))
			return refuse(&inner, "','");
		TRY(parse_call_argument(&inner, *kind, call));
	}
	return leave(p, &inner, ")");
}

static const struct builtin *builtin_at(const char *at)
{
	for (size_t i = 0; i < COUNT(builtins); i++) {
		if (starts_with(at, builtins[i].opening))
			return &builtins[i];
	}
	return NULL;
}

bool expr_is_call(const char *word)
{
	return builtin_at(word);
}

/* Such as +8(%di), in the kernel's own syntax. */
static bool is_memory(const char *at)
{
	if (*at != '+' && *at != '-')
		return false;
	const char *digits = at + 1 + (at[1] == 'u');
	return isdigit((unsigned char)*digits) &&
	       digits[strspn(digits, "0123456789xabcdefABCDEF")] == '(';
}

static struct error *parse_memory(struct parser *p, struct expr *node)
{
	node->kind = p->at[1] == 'u' ? EXPR_USER_MEMORY : EXPR_MEMORY;
	const char *digits = p->at + 1 + (p->at[1] == 'u'), *open = strchr(digits, '(');
	if (!string_to_unsigned(arena_strndup(p->arena, digits, (size_t)(open - digits)),
				&node->number))
		return syntax_error(p->line, digits, "this is not a number");
	node->number = *p->at == '-' ? -node->number : node->number;
	p->at = open + 1;
	return parse_parenthesised(p, &node->a);
}

/* \42 or \"text", in the kernel's own syntax. */
static struct error *parse_immediate(struct parser *p, struct expr *node)
{
	const char *close = p->at[1] == '"' ? strchr(p->at + 2, '"') : NULL;
	if (close) {
		node->kind = EXPR_TEXT;
		node->text =
			(struct bytes){ (const uint8_t *)p->at + 2, (size_t)(close - p->at - 2) };
		node->end = close + 1;
		return NULL;
	}
	if (!starts_number(++node->start))
		return syntax_error(p->line, node->start, "a number or a string is needed here");
	TRY(number_parse(node));
	node->start--;
	node->literal = LITERAL_WORD;
	return NULL;
}

/* @symbol, @0x1000 and @+0x10 may have an offset. */
static size_t name_size(const char *at)
{
	if (*at != '@')
		return *at == '%' && identifier_size(at + 1) ? 1 + identifier_size(at + 1)
							     : qualified_size(at);
	size_t size = 1;
	while (is_name_byte(at[size]) || at[size] == '.' ||
	       (size && strchr("+-", at[size]) && at[size] && isdigit((unsigned char)at[size + 1])))
		size++;
	return size > 1 ? size : 0;
}

static struct error *parse_name(struct parser *p, struct expr *node)
{
	size_t size = name_size(p->at);
	if (!size)
		return refuse(p, "a variable, a number or a string");
	node->name = arena_strndup(p->arena, p->at, size);
	node->end = p->at + size;
	if (strcmp(node->name, "$params") == 0 || strcmp(node->name, "$vars") == 0)
		return syntax_error(p->line, p->at, "this stands for several values: name one");
	if (starts_with(node->end, "()"))
		return error_hint(syntax_error(p->line, p->at, NO_CALLS), OWN_FUNCTIONS);
	for (const struct keyword *keyword = keywords; keyword < keywords + COUNT(keywords);
	     keyword++) {
		if (strcmp(node->name, keyword->spelling) == 0) {
			node->kind = EXPR_NUMBER;
			node->number = keyword->number;
			node->literal = keyword->literal;
		}
	}
	return NULL;
}

static struct error *parse_primary(struct parser *p, const struct expr **out)
{
	struct expr node = { EXPR_NAME, p->line, p->at };
	const struct builtin *builtin = builtin_at(p->at);
	if (accept(p, "(")) {
		const char *start = node.start;
		TRY(parse_parenthesised(p, out));
		node = **out;
		node.start = start;
		node.end = NULL;
	} else if (builtin) {
		TRY(error_hint(parse_call(p, builtin, &node), "write %s", builtin->usage));
	} else if (is_memory(p->at)) {
		TRY(parse_memory(p, &node));
	} else if (*p->at == '"' || *p->at == '\'') {
		TRY(quoted_parse(p->arena, &node));
	} else if (*p->at == '\\') {
		TRY(parse_immediate(p, &node));
	} else {
		TRY(starts_number(p->at) ? number_parse(&node) : parse_name(p, &node));
	}
	p->at = node.end ?: p->at;
	return finish(p, node, out);
}

/* `node` has the first of them. */
static struct error *parse_more_subscripts(struct parser *inner, struct expr *node)
{
	while (accept(inner, ",")) {
		node->kind = EXPR_SUBSCRIPT;
		TRY(finish(inner, *node, &node->a));
		node->number++;
		TRY(parse_choice(inner, &node->b));
	}
	return NULL;
}

static struct error *parse_subscripts(struct parser *p, struct expr *node)
{
	struct parser inner = inside(p);
	node->kind = EXPR_SUBSCRIPT;
	TRY(parse_choice(&inner, &node->b));
	TRY(parse_more_subscripts(&inner, node));
	return leave(p, &inner, ")");
}

static struct error *parse_index(struct parser *p, struct expr *node)
{
	struct parser inner = inside(p);
	inner.is_index = true;
	node->kind = EXPR_INDEX;
	if (!peek(&inner) || !starts_with(inner.at, ".."))
		TRY(parse_choice(&inner, &node->b));
	if (accept(&inner, "..")) {
		node->kind = EXPR_SLICE;
		if (peek(&inner) != ']')
			TRY(parse_choice(&inner, &node->c));
	} else {
		TRY(parse_more_subscripts(&inner, node));
	}
	return leave(p, &inner, "]");
}

static struct error *parse_postfix(struct parser *p, const struct expr **out)
{
	TRY(parse_primary(p, out));
	while (peek(p) && !starts_with(p->at, "..")) {
		struct expr node = { *p->at == '.' ? EXPR_DOT : EXPR_ARROW, .start = (*out)->start,
				     .a = *out };
		if (accept(p, "["))
			TRY(parse_index(p, &node));
		else if (p->at == (*out)->end && (*out)->kind != EXPR_NUMBER && accept(p, "("))
			TRY(parse_subscripts(p, &node));
		else if (accept(p, ".") || accept(p, "->"))
			TRY(parse_member(p, &node.name));
		else
			break;
		TRY(finish(p, node, out));
	}
	return NULL;
}

static struct error *parse_unary(struct parser *p, const struct expr **out)
{
	static const char prefixes[] = "*&-~!";
	static const enum expr_kind kinds[] = { EXPR_TARGET, EXPR_ADDRESS, EXPR_NEGATE,
						EXPR_COMPLEMENT, EXPR_NOT };
	if (++p->parts > MAX_PARTS)
		return finish(p, (struct expr){ 0 }, out);
	const char *prefix = peek(p) ? strchr(prefixes, *p->at) : NULL;
	struct expr node = { EXPR_CAST, .start = p->at };
	if (prefix && !starts_number(p->at) && !is_memory(p->at)) {
		node.kind = kinds[prefix - prefixes];
		p->at++;
	} else if (!accept(p, "(") || !take_cast(p, &node.type)) {
		p->at = node.start;
		TRY(parse_postfix(p, out));
		p->parts--;
		return NULL;
	}
	TRY(parse_unary(p, &node.a));
	p->parts--;
	return finish(p, node, out);
}

/* No space may come before them. */
static struct error *parse_suffixes(struct parser *p, const struct expr **out)
{
	while (p->at == (*out)->end && (*p->at == '@' || (*p->at == ':' && !p->awaits_colon))) {
		struct expr node = { EXPR_FETCH_TYPE, .start = (*out)->start, .a = *out };
		const char *word = ++p->at;
		if (word[-1] == ':') {
			if (!fetch_type_parse(p->arena, &p->at, &node.fetch_type))
				return error_hint(
					syntax_error(p->line, word, "there is no such type"), "%s",
					p->is_index ? "a slice is written [FROM..TO]"
						    : FETCH_TYPE_NAMES);
		} else {
			p->at += identifier_size(word);
			if (p->at == word ||
			    !is_among(word, identifier_size(word), " user return "))
				return syntax_error(p->line, word,
						    "only 'return' or 'user' may follow '@'");
			node.kind = *word == 'u' ? EXPR_USER : EXPR_AT_RETURN;
		}
		TRY(finish(p, node, out));
	}
	return NULL;
}

static const struct infix *peek_infix(struct parser *p)
{
	for (size_t i = 0; peek(p) && i < COUNT(infixes); i++) {
		if (starts_with(p->at, infixes[i].spelling))
			return &infixes[i];
	}
	return NULL;
}

static struct error *parse_level(struct parser *p, enum level level, const struct expr **out)
{
	if (level == LEVEL_OPERAND) {
		TRY(parse_unary(p, out));
		return p->is_bare ? NULL : parse_suffixes(p, out);
	}
	TRY(parse_level(p, level + 1, out));
	const struct infix *infix;
	for (size_t count = 0; (infix = peek_infix(p)) && infix->level == level; count++) {
		if (count && level == LEVEL_COMPARISON)
			return syntax_error(p->line, p->at,
					    "comparisons do not chain: join them with '&&'");
		p->at += strlen(infix->spelling);
		struct expr node = { infix->kind, .start = (*out)->start, .a = *out,
				     .op = infix->op };
		TRY(parse_level(p, level + 1, &node.b));
		if (node.kind == EXPR_MATCH && node.b->kind != EXPR_TEXT)
			return syntax_error(p->line, node.b->start,
					    "a pattern in double quotes is needed here");
		p->parts--; /* an operator does not count: it has an operand that does */
		TRY(finish(p, node, out));
	}
	return NULL;
}

static struct error *parse_choice(struct parser *p, const struct expr **out)
{
	TRY(parse_level(p, LEVEL_OR, out));
	if (!accept(p, "?"))
		return NULL;
	struct expr node = { EXPR_CHOICE, .start = (*out)->start, .a = *out };
	bool awaited_colon = p->awaits_colon;
	p->awaits_colon = true;
	TRY(parse_choice(p, &node.b));
	p->awaits_colon = awaited_colon;
	if (!accept(p, ":"))
		return refuse(p, "':'");
	TRY(parse_choice(p, &node.c));
	return finish(p, node, out);
}

struct error *expr_parse(struct arena *arena, const char *text, const struct expr **out)
{
	text = arena_strdup(arena, text);
	struct parser p = { arena, text, text };
	TRY(parse_choice(&p, out));
	return peek(&p) ? refuse(&p, "a comparison, '&&' or '||'") : NULL;
}

struct error *expr_parse_word(struct arena *arena, const char *line, const char **at,
			      const struct expr **out)
{
	struct parser p = { arena, line, *at, .is_bare = true };
	TRY(parse_choice(&p, out));
	TRY(parse_suffixes(&p, out));
	*at = p.at;
	return *p.at && !strchr(SPACES, *p.at) ? refuse(&p, "an operator or a space") : NULL;
}
