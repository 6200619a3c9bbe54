#include "model/formats/torchscript/defaults.h"

#include "model/formats/torchscript/archive.h"

#include <torch/csrc/jit/frontend/parser.h>

namespace moduscope::torchscript {
namespace {

/// The classes and functions of a file.
std::vector<jit::TreeRef> parse(const std::shared_ptr<jit::Source>& code)
{
    std::vector<jit::TreeRef> definitions;
    jit::Parser parser(code);
    for (jit::Lexer& lexer = parser.lexer(); lexer.cur().kind != jit::TK_EOF;) {
        if (lexer.cur().kind == jit::TK_CLASS_DEF)
            definitions.push_back(parser.parseClass());
        else if (lexer.cur().kind == jit::TK_DEF)
            definitions.push_back(parser.parseFunction(false));
        else
            lexer.next();
    }
    return definitions;
}

void forEachTree(std::vector<jit::TreeRef> pending,
                 const std::function<void(const jit::TreeRef&)>& look)
{
    while (!pending.empty()) {
        const jit::TreeRef tree = std::move(pending.back());
        pending.pop_back();
        look(tree);
        pending.insert(pending.end(), tree->trees().begin(), tree->trees().end());
    }
}

/// Empty unless the expression is such as `a.b.c`.
std::string dottedName(jit::Expr expression)
{
    std::string rest;
    for (; expression.kind() == '.'; expression = jit::Select(expression).value())
        rest.insert(0, '.' + jit::Select(expression).selector().name());
    return expression.kind() == jit::TK_VAR ? jit::Var(expression).name().name() + rest : "";
}

/// Making one runs no code, unlike making an object of any other class.
bool isNamedTuple(const std::string& name, const CodeFinder& findCode)
{
    const size_t dot = name.rfind('.');
    const auto code = name.starts_with("__torch__.") ? findCode(name.substr(0, dot)) : nullptr;
    if (!code)
        return false;
    bool found = false;
    for (const jit::TreeRef& definition : parse(code)) {
        // Classes and functions both start with their names.
        if (jit::Ident(definition->tree(0)).name() != name.substr(dot + 1))
            continue;
        if (definition->kind() != jit::TK_CLASS_DEF)
            return false;
        const jit::Maybe<jit::Expr> base = jit::ClassDef(definition).superclass();
        if (!base.present() || dottedName(base.get()) != "NamedTuple")
            return false;
        found = true;
    }
    return found;
}

/// True for such as `-1` and `torch.device("cpu")`.
bool usesOnlyBuiltIns(const jit::Expr& value)
{
    static const std::set<std::string> builtIns = {"torch", "float", "complex", "inf",
                                                   "nan",   "infj",  "nanj"};
    bool only = true;
    forEachTree({value.tree()}, [&](const jit::TreeRef& part) {
        only &= part->kind() != jit::TK_LIST_COMP && part->kind() != jit::TK_DICT_COMP
            && (part->kind() != jit::TK_VAR || builtIns.contains(jit::Var(part).name().name()));
    });
    return only;
}

bool isPlain(const jit::Expr& value, const CodeFinder& findCode)
{
    const auto allPlain = [&](const jit::List<jit::Expr>& members) {
        return std::ranges::all_of(members.tree()->trees(), [&](const jit::TreeRef& member) {
            return isPlain(jit::Expr(member), findCode);
        });
    };
    switch (value.kind()) {
    case jit::TK_LIST_LITERAL:
        return allPlain(jit::ListLiteral(value).inputs());
    case jit::TK_TUPLE_LITERAL:
        return allPlain(jit::TupleLiteral(value).inputs());
    case jit::TK_DICT_LITERAL:
        return allPlain(jit::DictLiteral(value).key_inputs())
            && allPlain(jit::DictLiteral(value).value_inputs());
    case jit::TK_APPLY: {
        const jit::Apply call(value);
        const std::string callee = dottedName(call.callee());
        if (call.attributes().empty() && callee == "annotate" && call.inputs().size() == 2)
            return isPlain(call.inputs()[1], findCode);
        if (call.attributes().empty() && isNamedTuple(callee, findCode))
            return allPlain(call.inputs());
        return usesOnlyBuiltIns(value);
    }
    default:
        return !dottedName(value).empty() || usesOnlyBuiltIns(value);
    }
}

} // namespace

void checkDefaults(const std::shared_ptr<jit::Source>& code, const CodeFinder& findCode)
{
    const auto check = [&](const jit::Maybe<jit::Expr>& value) {
        if (value.present() && !isPlain(value.get(), findCode))
            fail("its ", code->filename().value_or("code"),
                 " has a default or a constant that is not a plain value, in line ",
                 code->lineno_for_offset(value.get().range().start()) + 1);
    };
    forEachTree(parse(code), [&](const jit::TreeRef& tree) {
        if (tree->kind() == jit::TK_PARAM)
            check(jit::Param(tree).defaultValue());
        if (tree->kind() != jit::TK_CLASS_DEF)
            return;
        for (const jit::Stmt& member : jit::ClassDef(tree).body()) {
            if (member.kind() == jit::TK_ASSIGN && jit::Assign(member).type().present())
                check(jit::Assign(member).rhs());
        }
    });
}

} // namespace moduscope::torchscript
