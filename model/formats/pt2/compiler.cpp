#include "model/formats/pt2/compiler.h"

#include "model/core/network.h"
#include "model/formats/operator_policy.h"
#include "model/formats/pt2/control_flow.h"
#include "model/formats/pt2/marks.h"
#include "model/formats/pt2/nodes.h"
#include "model/formats/pt2/operands.h"
#include "model/formats/pt2/symbolic.h"
#include "model/formats/vision_operators.h"
#include "model/graph/arguments.h"
#include "model/graph/traits.h"

#include <map>

namespace moduscope::pt2 {

namespace {

using ir::ValueId;

bool returnsFirstArgument(const Json& node, const Target& target, const Json& graph)
{
    if (!target.name.ends_with('_') && !hasTrait(target.name, Trait::PassesThrough))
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

bool isList(const Json& argument)
{
    return argument.size() == 1 && argument.is_object() && argument.begin()->is_array();
}

/// Gives each result, and each member of one that is a list, a value of its own.
void defineResults(const Json& node, Scope& scope, ir::Node& added)
{
    // For each result, its length if it is a list.
    std::vector<std::optional<size_t>> lengths;
    size_t named = 0;
    for (const Json& output : listAt(node, "outputs")) {
        lengths.push_back(isList(output) ? std::optional(output.begin()->size()) : std::nullopt);
        for (const Json& member : isList(output) ? *output.begin() : Json::array({output})) {
            added.outputs.push_back(scope.define(member, output.contains("as_tensors")));
            named = valueName(member) != nullptr ? added.outputs.size() : named;
        }
    }
    added.outputs.resize(named); // an operator that returns nothing is recorded with None
    if (std::ranges::none_of(lengths, &std::optional<size_t>::has_value))
        return;

    const auto flatten = [lengths](ir::Stack& stack) {
        ir::Stack flat;
        for (size_t i = 0; i < lengths.size(); ++i) {
            // A tuple of results may be recorded as one list too.
            const ir::Stack members = !lengths[i] ? ir::Stack{stack.at(i)}
                : stack.at(i).isList()            ? stack[i].toListRef().vec()
                                                  : stack;
            for (size_t member = 0; member < lengths[i].value_or(1); ++member)
                flat.push_back(members.at(member));
        }
        stack = std::move(flat);
    };
    if (added.control) {
        added.control = [inner = added.control, flatten](ir::Stack& stack, const ir::Run& run) {
            inner(stack, run);
            flatten(stack);
        };
    } else {
        added.kernel = [inner = added.kernel, flatten](ir::Stack& stack) {
            inner(stack);
            flatten(stack);
        };
    }
}

/// What a graph and its subgraphs are compiled for, and what they turn out to have.
struct Job {
    const Listing& listing;
    const GraphRequest& request;
    at::Device device;
    bool recordedInTraining = false;
    std::set<std::string> unknownOperators;
};

/// Turns one graph of the file into nodes. Subgraphs that only set a context are inlined.
class Compiler {
public:
    /// The graph runs within the call `enclosing`.
    Compiler(Job& job, ir::Graph& graph, SiteId enclosing, std::set<ValueId> weights)
        : m_job(job)
        , m_graph(graph)
        , m_enclosing(enclosing)
        , m_weights(std::move(weights))
    {
    }

    /// A graph whose inputs are the members of its tuple. `areWeights` is for the last of them.
    static ir::Graph subgraph(Job& job, const Json& source, SiteId enclosing,
                              const std::vector<bool>& areWeights = {})
    {
        ir::Graph graph;
        Scope scope(graph, job.device);
        std::vector<ValueId> arguments;
        for (const Json& input : listAt(source, "inputs"))
            arguments.push_back(scope.define(input));
        std::set<ValueId> weights;
        for (size_t back = 1; back <= std::min(arguments.size(), areWeights.size()); ++back) {
            if (areWeights[areWeights.size() - back])
                weights.insert(arguments[arguments.size() - back]);
        }
        graph.unpackInput(std::move(arguments));
        Compiler compiler(job, graph, enclosing, std::move(weights));
        graph.outputs = compiler.addNodes(source, scope);
        compiler.mark();
        return graph;
    }

    /// Returns the values of the source's outputs.
    std::vector<ValueId> addNodes(const Json& source, Scope& scope)
    {
        for (const Json& node : listAt(source, "nodes")) {
            const Target target(node);
            // That assertion pins the dtype and device of the export, which a run may change.
            if (target.isTransparent())
                inlineSubgraph(node, target, scope);
            else if (target.name != "_assert_tensor_metadata")
                addNode(node, target, source, scope);
        }
        std::vector<ValueId> results;
        for (const Json& output : listAt(source, "outputs"))
            results.push_back(scope.decode(output));
        return results;
    }

    /// The last step, once the graph has its outputs.
    void mark()
    {
        insertMarks(m_graph, m_operations, m_enclosing, m_weights, m_job.listing, m_job.request);
    }

private:
    void addNode(const Json& node, const Target& target, const Json& source, Scope& scope)
    {
        const SiteId call = node.value(callKey, m_enclosing);
        scope.takeReads();
        ir::Node added;
        try {
            added = target.isHigherOrder() ? controlFlow(node, target, call, scope)
                : target.space.empty()     ? symbolic(node, target, scope)
                                           : dispatched(node, target, call, scope);
        } catch (const Unsupported& reason) {
            const std::string name = target.space.empty()
                ? target.name
                : concat(target.space, "::", joinPath(target.name, target.overload));
            m_job.unknownOperators.insert(
                *reason.what() == '\0' ? name : concat(name, " (", reason.what(), ')'));
        }
        added.site = node.value(siteKey, call);
        added.path = m_job.listing.sites[call].path;
        added.autocast = m_autocast;
        added.enablesGradients = m_enablesGradients;
        if (m_autocast)
            added.obstacle = "it has wrap_with_autocast";
        defineResults(node, scope, added);
        if (node.contains(callKey))
            m_operations.push_back(
                {m_graph.nodes.size(), call,
                 node.contains(siteKey) ? std::optional(added.site) : std::nullopt,
                 scope.takeReads(), returnsFirstArgument(node, target, source)});
        m_graph.nodes.push_back(std::move(added));
    }

    /// Its arguments in order, without subgraphs.
    static std::vector<ValueId> operandsOf(const Json& node, Scope& scope)
    {
        std::vector<ValueId> operands;
        for (const Json& input : listAt(node, "inputs")) {
            if (!input.at("arg").contains("as_graph"))
                operands.push_back(scope.decode(input.at("arg")));
        }
        return operands;
    }

    static ir::Node symbolic(const Json& node, const Target& target, Scope& scope)
    {
        const SymbolicFunction function = findSymbolicFunction(target.name);
        if (function == nullptr)
            throw Unsupported("");
        return {target.name, 0, [function](ir::Stack& stack) { stack = {function(stack)}; },
                operandsOf(node, scope)};
    }

    ir::Node controlFlow(const Json& node, const Target& target, SiteId call, Scope& scope)
    {
        const ControlFlow* flow = findControlFlow(target.name);
        if (flow == nullptr)
            throw Unsupported("");
        ir::Node result{.op = target.name,
                        .inputs = operandsOf(node, scope),
                        .mayAlias = true,
                        .obstacle = concat("it has ", target.name),
                        .control = flow->control};
        // Weights reach a subgraph in the last list of operands.
        const int lastList = int(m_graph.nodes.size()) - 1;
        std::vector<bool> areWeights;
        if (lastList >= 0 && !result.inputs.empty()
            && m_graph.nodes[lastList].outputs == std::vector{result.inputs.back()})
            areWeights = c10::fmap(m_graph.nodes[lastList].inputs,
                                   [&](ValueId id) { return m_weights.contains(id); });
        bool writes = false;
        forEachSubgraph(node, [&](const Json& source) {
            for (const ir::Node& inner :
                 result.subgraphs.emplace_back(subgraph(m_job, source, call, areWeights)).nodes)
                writes = writes || !inner.written.empty();
        });
        if (result.subgraphs.size() != flow->subgraphs || result.inputs.size() < flow->arguments)
            fail(target.name, " has the wrong arguments");
        for (size_t i = 0; writes && i < result.inputs.size(); ++i)
            result.written.push_back(i);
        return result;
    }

    ir::Node dispatched(const Json& node, const Target& target, SiteId call, Scope& scope)
    {
        if (reachesOutside(concat(target.space, "::", target.name)))
            throw Unsupported("refused, as it reaches files or other processes");
        if (target.space == "torchvision" && !loadVisionOperators().empty())
            throw Unsupported(std::string(loadVisionOperators()));
        const std::optional<c10::OperatorHandle> handle = findOperator(target);
        if (!handle)
            throw Unsupported("");

        const c10::FunctionSchema& schema = handle->schema();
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
        const bool trains = m_job.request.run.followsModeSteps
            && m_job.listing.trainingModules.contains(m_job.listing.sites[call].path);
        std::vector<ValueId> arguments;
        for (size_t i = 0; i < given.size(); ++i) {
            const c10::Argument& formal = schema.arguments()[i];
            if (given[i] == nullptr && !formal.default_value())
                fail(target.name, " lacks its argument ", inQuotes(formal.name()));
            ValueId value = given[i] != nullptr ? scope.decode(*given[i], formal.type())
                                                : m_graph.addConstant(*formal.default_value());
            if (given[i] == nullptr)
                m_graph.values[value].isMutable = false;
            if (const auto inEvalMode = evalModeValue(schema, i, isGiven); inEvalMode && !trains) {
                m_job.recordedInTraining |= m_graph.values[value].constant != inEvalMode;
                value = m_graph.addConstant(*inEvalMode);
            }
            arguments.push_back(value);
        }

        ir::Node result = ir::callOf(*handle, std::move(arguments));
        // batch_norm updates its statistics, although its schema does not say so.
        for (const char* name : {"running_mean", "running_var"}) {
            if (const auto index = schema.argumentIndexWithName(name); trains && index)
                result.written.push_back(*index);
        }
        return result;
    }

    /// The context comes before the subgraph among the arguments, and the operands are the last.
    void inlineSubgraph(const Json& node, const Target& target, Scope& scope)
    {
        const Json* source = nullptr;
        ir::Stack context;
        std::vector<ValueId> operands;
        for (const Json& input : listAt(node, "inputs")) {
            const Json& argument = input.at("arg");
            if (argument.contains("as_graph")) {
                source = &argument.at("as_graph").at("graph");
            } else if (source == nullptr) {
                const ValueId value = scope.decode(argument);
                context.push_back(m_graph.values[value].constant.value_or(c10::IValue()));
            } else if (input.value("name", "").empty()) {
                std::ranges::copy(scope.decodeMembers(argument), std::back_inserter(operands));
            }
        }
        if (source == nullptr || listAt(*source, "inputs").size() > operands.size())
            fail(target.name, " has the wrong arguments");

        const std::pair outer(m_autocast, m_enablesGradients);
        if (target.name == "wrap_with_autocast") {
            const auto dtype = context.at(1).toOptional<at::ScalarType>();
            m_autocast = {dtype || !m_autocast ? dtype : m_autocast->dtype, context.at(2).toBool()};
        } else if (target.name == "wrap_with_set_grad_enabled") {
            m_enablesGradients = context.at(0).toBool();
        }
        Scope inner(m_graph, m_job.device);
        bindAll(source->at("inputs"),
                {operands.end() - std::ssize(source->at("inputs")), operands.end()}, inner);
        bindAll(listAt(node, "outputs"), addNodes(*source, inner), scope);
        std::tie(m_autocast, m_enablesGradients) = outer;
    }

    /// Makes the names in `arguments` stand for values that exist already.
    static void bindAll(const Json& arguments, const std::vector<ValueId>& values, Scope& scope)
    {
        size_t next = 0;
        for (const Json& argument : arguments) {
            for (const Json& member :
                 isList(argument) ? *argument.begin() : Json::array({argument})) {
                if (valueName(member) != nullptr)
                    scope.bind(member, values.at(next));
                ++next;
            }
        }
    }

    Job& m_job;
    ir::Graph& m_graph;
    SiteId m_enclosing;
    std::set<ValueId> m_weights;
    std::vector<Operation> m_operations;
    // Of the subgraph that is being inlined.
    std::optional<ir::Node::Autocast> m_autocast;
    std::optional<bool> m_enablesGradients;
};

ValueId addInput(const InputSpec& spec, size_t index, ir::Graph& graph)
{
    const auto take = [spec, index](ir::Stack& stack) {
        const c10::IValue given = stack[0].toTupleRef().elements().at(index);
        stack[0] = !spec.isNumber
            ? given
            : (given.isNone() ? spec.example.torch() : given.toTensor()).item<int64_t>();
    };
    const ValueId value = graph.add({.op = "input",
                                     .variant = index,
                                     .kernel = take,
                                     .inputs = {graph.input},
                                     .role = ir::Node::Role::Input});
    graph.values[value].isMutable = !spec.isNumber;
    return value;
}

/// Gives the inputs of the file's graph their values, and returns those that are weights.
std::set<ValueId> bindSignature(const Archive& archive, const Network& network, Scope& scope,
                                ir::Graph& graph)
{
    const Json& graphModule = archive.model.at("graph_module");
    const Json& specs = listAt(graphModule.at("signature"), "input_specs");
    std::map<TensorId, ValueId> tensors; // a tied tensor is one value
    std::set<ValueId> weights;
    size_t inputs = 0;
    for (size_t i = 0; i < specs.size(); ++i) {
        const auto [kind, spec] = untag(specs[i]);
        const auto id = kind == "parameter" || kind == "buffer"
            ? network.outline().findTensor(spec.at(kind + "_name").get<std::string>())
            : std::nullopt;
        ValueId value = 0;
        if (id) {
            if (!tensors.contains(*id))
                tensors[*id] = graph.addConstant(network.tensor(*id).value.torch());
            weights.insert(value = tensors[*id]);
        } else if (kind == "tensor_constant") {
            value = graph.addConstant(
                archive.constants.at(spec.at("tensor_constant_name").get<std::string>()).torch());
        } else if (kind == "user_input" && valueName(spec.at("arg")) != nullptr) {
            value = addInput(archive.listing.inputs.at(inputs), inputs, graph);
            ++inputs;
        } else {
            value = graph.addConstant({}); // nothing reads it
        }
        scope.bind(graphModule.at("graph").at("inputs").at(i), value);
    }
    return weights;
}

/// Drops the results that only report new values of buffers and inputs, and names the rest.
void keepUserOutputs(const Json& graphModule, ir::Graph& graph)
{
    const Json& specs = listAt(graphModule.at("signature"), "output_specs");
    const std::vector<ValueId> results = std::exchange(graph.outputs, {});
    for (size_t i = 0; i < specs.size(); ++i) {
        if (specs[i].contains("user_output") || specs[i].contains("loss_output"))
            graph.outputs.push_back(results.at(i));
    }
    const Json& signature = graphModule.at("module_call_graph").at(0).at("signature");
    graph.outputNames = leafNames(signature.at("out_spec").get<std::string>());
    graph.outputNames.resize(graph.outputs.size());
}

} // namespace

Findings examine(const Archive& archive)
{
    static const std::set<std::string> knownKinds = {"parameter", "buffer", "tensor_constant",
                                                     "user_input", "constant_input"};
    const Json& graphModule = archive.model.at("graph_module");
    const Json& specs = listAt(graphModule.at("signature"), "input_specs");
    for (const Json& spec : specs) {
        if (const std::string& kind = untag(spec).tag; !knownKinds.contains(kind))
            return {.obstacle =
                        concat("it takes an input of the kind ", kind, ", which needs Python")};
    }

    const GraphRequest request;
    Job job{archive.listing, request, at::kCPU};
    ir::Graph graph = Compiler::subgraph(job, graphModule.at("graph"), 0);
    if (specs.size() != graphModule.at("graph").at("inputs").size())
        fail("the graph's signature does not match its inputs");
    if (const auto& unknown = job.unknownOperators; !unknown.empty())
        return {job.recordedInTraining,
                concat("unknown operator", unknown.size() > 1 ? "s " : " ",
                       abridged({unknown.begin(), unknown.end()}))};
    keepUserOutputs(graphModule, graph);
    return {job.recordedInTraining};
}

ir::Graph compile(const Archive& archive, const Network& network, const GraphRequest& request)
{
    const Json& graphModule = archive.model.at("graph_module");
    Job job{archive.listing, request, at::Device(request.run.device.name)};
    ir::Graph graph;
    Scope scope(graph, job.device);
    Compiler compiler(job, graph, 0, bindSignature(archive, network, scope, graph));
    graph.outputs = compiler.addNodes(graphModule.at("graph"), scope);
    keepUserOutputs(graphModule, graph);
    compiler.mark();
    return graph;
}

ir::Graph compileFragment(const Json& graph, at::Device device)
{
    Listing listing;
    listing.addCall({}, 0);
    const GraphRequest request;
    Job job{listing, request, device};
    ir::Graph fragment = Compiler::subgraph(job, graph, 0);
    if (!job.unknownOperators.empty())
        fail("unknown operator ", *job.unknownOperators.begin());
    return fragment;
}

} // namespace moduscope::pt2
