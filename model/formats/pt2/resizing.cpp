#include "model/formats/pt2/resizing.h"

#include "model/core/outline.h"
#include "model/formats/pt2/inference.h"
#include "model/graph/traits.h"

#include <c10/util/accumulate.h>
#include <c10/util/strides.h>

namespace moduscope::pt2 {
namespace {

/// A symbolic size keeps its symbols, and is scaled.
void setSizes(Json& sizes, at::IntArrayRef values)
{
    for (size_t i = 0; i < values.size(); ++i) {
        Json& size = sizes.at(i);
        const int64_t old = recordedSize(size);
        if (size.contains("as_int") || old == 0) {
            size = {{"as_int", values[i]}};
        } else if (old != values[i]) {
            Json& expression = size.at("as_expr");
            expression["expr_str"] = concat("Mul(Rational(", values[i], ", ", old, "), ",
                                            expression.at("expr_str").get<std::string>(), ')');
            expression["hint"] = {{"as_int", values[i]}};
        }
    }
}

class Resizer {
public:
    Resizer(Json& graph, const Rewrite& rewrite, const Listing& listing)
        : m_graph(graph)
        , m_rewrite(rewrite)
        , m_listing(listing)
    {
    }

    void resize(const std::string& name, at::IntArrayRef sizes, at::IntArrayRef strides)
    {
        Json& meta = m_graph.at("tensor_values").at(name);
        Shape old = recordedShapeOf(meta);
        if (old == sizes.vec())
            return;
        if (old.size() != sizes.size())
            fail("a result would have ", sizes.size(), " axes instead of ", old.size());
        m_oldShapes[name] = std::move(old);
        setSizes(meta.at("sizes"), sizes);
        setSizes(meta.at("strides"), strides);
    }

    void run()
    {
        for (Json& node : m_graph.at("nodes")) {
            const Strings inputs = inputTensors(node);
            const Strings results = outputTensors(node);
            if (results.empty() || std::ranges::none_of(inputs, [&](const auto& name) {
                    return m_oldShapes.contains(name);
                }))
                continue;
            std::map<std::string, Shape> passed;
            for (const auto& [outer, inner] : passedTensors(node))
                passed[inner] = shapeOf(outer);
            forEachSubgraph(
                node, [&](Json& graph) { resizeValues(graph, passed, m_rewrite, m_listing); });
            if (m_rewrite.sizes.empty())
                followInReshape(node, inputs.front(), results.front());
            setBakedSizes(node);
            try {
                const std::vector<at::Tensor> inferred = inferResults(m_graph, node);
                for (size_t i = 0; i < results.size(); ++i)
                    resize(results[i], inferred[i].sizes(), inferred[i].strides());
            } catch (const Error& error) {
                std::vector<Shape> shapes;
                for (const std::string& name : inputs)
                    shapes.push_back(shapeOf(name));
                throw Error(concat(Target(node).name, " in ",
                                   describePath(m_listing.sites[node.value(callKey, 0)].path),
                                   " cannot take the new shapes ", shapesText(shapes)),
                            error.what());
            }
        }
    }

private:
    Shape shapeOf(const std::string& name) const
    {
        return recordedShapeOf(m_graph.at("tensor_values").at(name));
    }

    void setBakedSizes(Json& node) const
    {
        for (auto [at, end] = m_rewrite.sizes.equal_range(node.value(siteKey, 0)); at != end;
             ++at) {
            const Rewrite::Size& size = at->second;
            const Json number = {{"as_int", size.value}};
            if (size.length == 0) {
                setArgument(node, size.argument, number);
            } else if (Json* list = findArgument(node, size.argument)) {
                Json& element = list->begin()->at(size.element);
                element = element.is_object() ? number : Json(size.value);
            }
        }
    }

    /// `view(-1, classes)` has the old count baked in. It is the size with as many elements after
    /// it as the changed axis has.
    void followInReshape(Json& node, const std::string& input, const std::string& result) const
    {
        Json* argument = findArgument(node, "size");
        argument = argument != nullptr ? argument : findArgument(node, "shape");
        if (argument == nullptr || !hasTrait(Target(node).name, Trait::Reshape)
            || !m_oldShapes.contains(input))
            return;
        const Shape& old = m_oldShapes.at(input);
        const Shape now = shapeOf(input);
        const Shape reshaped = shapeOf(result);
        const size_t axis = std::ranges::mismatch(old, now).in1 - old.begin();
        const auto elementsAfter = [](at::IntArrayRef shape, size_t i) {
            return c10::multiply_integers(shape.slice(i + 1));
        };
        Json& sizes = argument->begin().value();
        for (size_t i = std::min(sizes.size(), reshaped.size()); i-- > 0;) {
            Json& size = sizes[i].contains("as_int") ? sizes[i]["as_int"] : sizes[i];
            if (size == old[axis] && elementsAfter(reshaped, i) == elementsAfter(old, axis)) {
                size = now[axis];
                return;
            }
        }
    }

    Json& m_graph;
    const Rewrite& m_rewrite;
    const Listing& m_listing;
    std::map<std::string, Shape> m_oldShapes;
};

} // namespace

void resizeValues(Json& graph, const std::map<std::string, Shape>& shapes, const Rewrite& rewrite,
                  const Listing& listing)
{
    if (shapes.empty())
        return;
    Resizer resizer(graph, rewrite, listing);
    for (const auto& [name, shape] : shapes)
        resizer.resize(name, shape, c10::contiguous_strides(shape));
    resizer.run();
}

} // namespace moduscope::pt2
