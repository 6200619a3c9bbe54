#include "model/formats/pt2/zeros.h"

#include "model/formats/pt2/operands.h"
#include "model/graph/rewrite_rules.h"

#include <algorithm>

namespace moduscope::pt2 {
namespace {

class ZeroRemover {
public:
    ZeroRemover(Json& graph, std::set<std::string> zeros)
        : m_graph(graph)
        , m_zeros(std::move(zeros))
    {
    }

    void run()
    {
        for (Json& node : std::exchange(m_graph.at("nodes"), Json::array())) {
            renameTensors(node.at("inputs"), m_renames);
            if (!readsZero(node) || simplify(node))
                keep(std::move(node));
        }
        renameTensors(m_graph.at("outputs"), m_renames);
        for (const std::string& name : outputTensors(m_graph)) {
            if (m_zeros.contains(name))
                fail("an output of the model would be nothing but zeros");
        }
        for (const std::string& name : m_zeros)
            m_graph.at("tensor_values").erase(name);
    }

private:
    bool isZero(const Json* argument) const
    {
        const std::string* name = argument != nullptr ? valueName(*argument) : nullptr;
        return name != nullptr && m_zeros.contains(*name);
    }

    bool readsZero(const Json& node) const
    {
        return std::ranges::any_of(inputTensors(node),
                                   [&](const std::string& name) { return m_zeros.contains(name); });
    }

    static bool isOptional(const Target& target, const std::string& argument)
    {
        const auto op = findOperator(target);
        const auto index = op ? op->schema().argumentIndexWithName(argument) : std::nullopt;
        return index
            && op->schema().arguments()[*index].type()->kind() == c10::TypeKind::OptionalType;
    }

    /// Whether the node is still needed.
    bool simplify(Json& node)
    {
        const Target target(node);
        const Strings results = outputTensors(node);
        if (target.name == "_assert_tensor_metadata")
            return false;
        if (isZero(findArgument(node, "bias")) && isOptional(target, "bias"))
            setArgument(node, "bias", {{"as_none", true}});

        const Json* bias = findArgument(node, "bias");
        for (const Json& input : listAt(node, "inputs")) {
            if (isZero(&input.at("arg")) && (bias == nullptr || bias->contains("as_none"))
                && keepsZero(target.name, input.value("name", ""))) {
                m_zeros.insert(results.begin(), results.end());
                return false;
            }
        }
        if (target.name == "addmm" && isZero(findArgument(node, "self"))
            && findArgument(node, "alpha") == nullptr) {
            become(node, "mm",
                   {namedInput("self", *findArgument(node, "mat1")),
                    namedInput("mat2", *findArgument(node, "mat2"))});
        } else if ((target.name == "add" || target.name == "add_")
                   && isZero(findArgument(node, "other"))) {
            Json& values = m_graph.at("tensor_values");
            const std::string kept = inputTensors(node).front();
            if (m_zeros.contains(kept)
                || values.at(kept).at("sizes") != values.at(results[0]).at("sizes"))
                return true;
            // Later nodes may write to a sum, which must not reach its operand.
            if (std::ranges::count(m_graph.at("inputs"), tensorArgument(kept)) == 0) {
                become(node, target.name == "add" ? "clone" : "alias",
                       Json::array({namedInput("self", tensorArgument(kept))}));
                return true;
            }
            m_renames[results[0]] = kept;
            values.erase(results[0]);
            return false;
        }
        return true;
    }

    static void become(Json& node, const std::string& op, Json inputs)
    {
        node["target"] = concat("torch.ops.aten.", op, ".default");
        node["inputs"] = std::move(inputs);
    }

    /// With real zeros for whatever it still reads.
    void keep(Json node)
    {
        Renames made;
        for (const std::string& name : inputTensors(node)) {
            if (!m_zeros.contains(name) || made.contains(name))
                continue;
            Json meta = m_graph.at("tensor_values").at(name);
            if (!std::ranges::all_of(meta.at("sizes"),
                                     [](const Json& size) { return size.contains("as_int"); }))
                fail(Target(node).name, " needs a value that would leave the model");
            const Json inputs = {namedInput("size", {{"as_ints", recordedShapeOf(meta)}}),
                                 namedInput("dtype", {{"as_scalar_type", meta.at("dtype")}}, true),
                                 namedInput("device", {{"as_device", meta.at("device")}}, true)};
            meta["requires_grad"] = false;
            made[name] = addValue(m_graph, "zeros", meta);
            m_graph["nodes"].push_back(nodeLike(node, "zeros", {}, inputs, made[name]));
        }
        renameTensors(node.at("inputs"), made);
        m_graph["nodes"].push_back(std::move(node));
    }

    Json& m_graph;
    std::set<std::string> m_zeros;
    Renames m_renames;
};

} // namespace

void dropValues(Json& graph, std::set<std::string> zeros)
{
    if (!zeros.empty())
        ZeroRemover(graph, std::move(zeros)).run();
}

} // namespace moduscope::pt2
