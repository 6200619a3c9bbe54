#include "model/formats/pt2/compiler.h"

#include "model/formats/operator_policy.h"
#include "model/formats/pt2/dataflow.h"
#include "model/formats/pt2/operands.h"
#include "model/runtime/run_support.h"

namespace moduscope::pt2 {
namespace {

using Kind = Instruction::Kind;

class Compiler {
public:
    /// The flags of train mode stay as they are in the Listing::trainingModules of `training`.
    explicit Compiler(Plan& plan, const Listing* training = nullptr)
        : m_plan(plan)
        , m_training(training)
    {
    }

    Block compileBlock(const Json& graph)
    {
        Block block;
        Scope scope;
        for (const Json& input : listAt(graph, "inputs")) {
            const Operand parameter = define(input, scope);
            block.parameters.push_back(parameter.slot);
        }
        block.results = compileNodes(graph, scope, block);
        return block;
    }

    const std::set<std::string>& unknownOperators() const { return m_unknown; }

private:
    /// Gives fresh slots to the values that an input or an output names.
    Operand define(const Json& argument, Scope& scope, bool isTensor = false)
    {
        if (argument.size() == 1 && argument.is_object() && argument.begin()->is_array()) {
            Operand list{.kind = Operand::Kind::List};
            for (const Json& member : *argument.begin())
                list.members.push_back(define(member, scope, argument.contains("as_tensors")));
            return list;
        }
        const std::string* name = valueName(argument);
        if (name == nullptr)
            return {};
        m_plan.holdsTensor.push_back(isTensor || argument.contains("as_tensor"));
        return scope[*name] = Operand::value(Slot(m_plan.holdsTensor.size()) - 1);
    }

    std::vector<Operand> compileNodes(const Json& graph, Scope& scope, Block& block)
    {
        for (const Json& node : listAt(graph, "nodes")) {
            const Target target(node);
            if (target.isTransparent()) {
                inlineSubgraph(node, target, scope, block);
                continue;
            }
            // It pins the dtype and device seen while exporting, which a run is free to change.
            if (target.name == "_assert_tensor_metadata")
                continue;

            Instruction instruction{.name = target.name};
            try {
                resolve(node, target, scope, instruction);
            } catch (const Unsupported& reason) {
                const std::string name = target.space.empty()
                    ? target.name
                    : concat(target.space, "::", joinPath(target.name, target.overload));
                m_unknown.insert(*reason.what() == '\0' ? name
                                                        : concat(name, " (", reason.what(), ')'));
            }
            if (node.contains(callKey))
                instruction.call = node.at(callKey).get<SiteId>();
            if (node.contains(siteKey))
                instruction.site = node.at(siteKey).get<SiteId>();
            instruction.returnsFirstArgument = returnsFirstArgument(node, target, graph);
            for (const Json& output : listAt(node, "outputs"))
                instruction.results.push_back(define(output, scope));
            block.instructions.push_back(std::move(instruction));
        }
        std::vector<Operand> results;
        for (const Json& output : listAt(graph, "outputs"))
            results.push_back(decodeOperand(output, scope));
        return results;
    }

    static bool returnsFirstArgument(const Json& node, const Target& target, const Json& graph)
    {
        if (!target.name.ends_with('_') && !mayPassThrough(target.name))
            return false;
        const Strings inputs = inputTensors(node);
        const Strings outputs = outputTensors(node);
        if (inputs.empty() || outputs.size() != 1 || !graph.contains("tensor_values"))
            return false;
        const Json& values = graph.at("tensor_values");
        const auto same = [&](const char* key) {
            return values.at(inputs[0]).at(key) == values.at(outputs[0]).at(key);
        };
        return same("dtype") && same("strides");
    }

    void resolve(const Json& node, const Target& target, const Scope& scope,
                 Instruction& instruction)
    {
        if (!target.space.empty() && !target.isHigherOrder()) {
            resolveOperator(node, target, scope, instruction);
            return;
        }
        if (target.isHigherOrder()) {
            static const std::map<std::string, std::tuple<Kind, size_t, size_t>> forms = {
                {"cond", {Kind::Cond, 2, 2}},
                {"while_loop", {Kind::WhileLoop, 2, 2}},
                {"map_impl", {Kind::Map, 1, 2}},
                {"scan", {Kind::Scan, 1, 3}},
            };
            const auto form = forms.find(target.name);
            if (form == forms.end())
                throw Unsupported("");
            forEachSubgraph(node, [&](const Json& graph) {
                instruction.blocks.push_back(compileBlock(graph));
            });
            const auto [kind, blocks, arguments] = form->second;
            if (instruction.blocks.size() != blocks
                || node.at("inputs").size() < blocks + arguments)
                fail(target.name, " has the wrong arguments");
            instruction.kind = kind;
        } else {
            instruction.kind = Kind::Symbolic;
            instruction.function = findSymbolicFunction(target.name);
            if (instruction.function == nullptr)
                throw Unsupported("");
        }
        for (const Json& input : listAt(node, "inputs")) {
            if (!input.at("arg").contains("as_graph"))
                instruction.arguments.push_back(decodeOperand(input.at("arg"), scope));
        }
    }

    void resolveOperator(const Json& node, const Target& target, const Scope& scope,
                         Instruction& instruction)
    {
        if (reachesOutside(concat(target.space, "::", target.name)))
            throw Unsupported("refused, as it reaches files or other processes");
        instruction.handle = findOperator(target);
        if (!instruction.handle)
            throw Unsupported("");

        const c10::FunctionSchema& schema = instruction.handle->schema();
        std::vector<const Json*> given(schema.arguments().size());
        for (const Json& input : listAt(node, "inputs")) {
            const auto name = input.at("name").get<std::string>();
            const auto index = schema.argumentIndexWithName(name);
            if (!index)
                throw Unsupported(
                    concat("this LibTorch has no argument ", inQuotes(name), " for it"));
            checkEnumeration(input.at("arg"), schema.arguments()[*index]);
            given[*index] = &input.at("arg");
        }
        const auto isGiven = [&](size_t i) { return given[i] && !given[i]->contains("as_none"); };
        for (size_t i = 0; i < given.size(); ++i) {
            const c10::Argument& formal = schema.arguments()[i];
            Operand operand;
            if (given[i] != nullptr)
                operand = decodeOperand(*given[i], scope, formal.type());
            else if (const auto& fallback = formal.default_value())
                operand.constant = *fallback;
            else
                fail(target.name, " lacks its argument ", inQuotes(formal.name()));

            if (const auto value = evalModeValue(schema, i, isGiven); value && !trains(node)) {
                m_plan.recordedInTraining = m_plan.recordedInTraining || operand.constant != *value;
                operand = {.constant = *value};
            }
            instruction.arguments.push_back(std::move(operand));
        }
    }

    bool trains(const Json& node) const
    {
        return m_training != nullptr
            && m_training->trainingModules.contains(m_training->sites[node.value(callKey, 0)].path);
    }

    /// The context comes before the subgraph among the arguments, and the operands are the last.
    void inlineSubgraph(const Json& node, const Target& target, Scope& scope, Block& block)
    {
        const Json* graph = nullptr;
        const bool isAutocast = target.name == "wrap_with_autocast";
        const bool setsContext = isAutocast || target.name == "wrap_with_set_grad_enabled";
        Instruction enter{.kind = isAutocast ? Kind::EnterAutocast : Kind::EnterGradMode,
                          .name = target.name};
        std::vector<Operand> operands;
        for (const Json& input : listAt(node, "inputs")) {
            const Json& argument = input.at("arg");
            if (argument.contains("as_graph")) {
                graph = &argument.at("as_graph").at("graph");
            } else if (graph == nullptr) {
                enter.arguments.push_back(decodeOperand(argument, scope));
            } else if (input.value("name", "").empty()) {
                Operand operand = decodeOperand(argument, scope);
                if (operand.kind == Operand::Kind::List)
                    std::ranges::move(operand.members, std::back_inserter(operands));
                else
                    operands.push_back(std::move(operand));
            }
        }
        if (graph == nullptr || listAt(*graph, "inputs").size() > operands.size())
            fail(target.name, " has the wrong arguments");

        Scope inner;
        bind(graph->at("inputs"),
             {operands.end() - std::ssize(graph->at("inputs")), operands.end()}, inner);
        if (setsContext)
            block.instructions.push_back(std::move(enter));
        const std::vector<Operand> results = compileNodes(*graph, inner, block);
        if (setsContext)
            block.instructions.push_back(
                {.kind = isAutocast ? Kind::LeaveAutocast : Kind::LeaveGradMode,
                 .name = target.name});
        bind(listAt(node, "outputs"), results, scope);
    }

    /// Makes the names in `arguments` stand for values that exist already.
    static void bind(const Json& arguments, const std::vector<Operand>& values, Scope& scope)
    {
        size_t next = 0;
        for (const Json& argument : arguments) {
            const Json& members = untag(argument).value;
            for (const Json& member : members.is_array() ? members : Json::array({argument})) {
                if (const std::string* name = valueName(member))
                    scope[*name] = values.at(next);
                ++next;
            }
        }
    }

    Plan& m_plan;
    const Listing* m_training;
    std::set<std::string> m_unknown;
};

std::vector<Plan::Source> sourcesOf(const Json& graphModule, std::string& obstacle)
{
    using Source = Plan::Source;
    std::vector<Source> sources;
    size_t inputs = 0;
    for (const Json& spec : listAt(graphModule.at("signature"), "input_specs")) {
        const auto [kind, value] = untag(spec);
        Source source;
        if (kind == "parameter" || kind == "buffer") {
            source = {Source::Kind::Tensor, value.at(kind + "_name").get<std::string>()};
        } else if (kind == "tensor_constant") {
            source = {Source::Kind::Constant, value.at("tensor_constant_name").get<std::string>()};
        } else if (kind == "user_input" && valueName(value.at("arg")) != nullptr) {
            source = {.kind = Source::Kind::Input, .input = inputs++};
        } else if (kind != "user_input" && kind != "constant_input") {
            obstacle = concat("it takes an input of the kind ", kind, ", which needs Python");
        }
        sources.push_back(std::move(source));
    }
    return sources;
}

/// Drops the results that only report new values of buffers and inputs, and names the rest.
void keepUserOutputs(const Json& graphModule, Plan& plan)
{
    const Json& specs = listAt(graphModule.at("signature"), "output_specs");
    std::vector<Operand> kept;
    for (size_t i = 0; i < specs.size(); ++i) {
        if (specs[i].contains("user_output") || specs[i].contains("loss_output"))
            kept.push_back(plan.main.results.at(i));
    }
    plan.main.results = std::move(kept);
    const Json& signature = graphModule.at("module_call_graph").at(0).at("signature");
    plan.outputNames = leafNames(signature.at("out_spec").get<std::string>());
    plan.outputNames.resize(plan.main.results.size());
}

} // namespace

Plan compile(const Json& graphModule, const Listing& listing, bool followsModeSteps)
{
    Plan plan;
    plan.sources = sourcesOf(graphModule, plan.obstacle);
    if (!plan.obstacle.empty())
        return plan;

    Compiler compiler(plan, followsModeSteps ? &listing : nullptr);
    plan.main = compiler.compileBlock(graphModule.at("graph"));
    if (plan.sources.size() != plan.main.parameters.size())
        fail("the graph's signature does not match its inputs");
    if (const auto& unknown = compiler.unknownOperators(); !unknown.empty()) {
        plan.obstacle = concat("unknown operator", unknown.size() > 1 ? "s " : " ",
                               abridged({unknown.begin(), unknown.end()}));
        return plan;
    }
    keepUserOutputs(graphModule, plan);
    analyseDataflow(plan, listing);
    return plan;
}

Plan compileFragment(const Json& graph)
{
    Plan plan;
    Compiler compiler(plan);
    plan.main = compiler.compileBlock(graph);
    if (!compiler.unknownOperators().empty())
        fail("unknown operator ", *compiler.unknownOperators().begin());
    return plan;
}

} // namespace moduscope::pt2
