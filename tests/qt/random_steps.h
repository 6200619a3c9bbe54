#pragma once

#include "model/transforms/transform.h"
#include "tests/qt/support.h"

#include <random>

namespace moduscope::test {

/// How many seeds a property test takes for each of its cases.
inline unsigned seedCount(unsigned usual)
{
    return qEnvironmentVariableIsSet("MODUSCOPE_SEEDS")
        ? qEnvironmentVariableIntValue("MODUSCOPE_SEEDS")
        : usual;
}

/// Steps of every kind, with random selectors and options.
class RandomSteps {
public:
    explicit RandomSteps(unsigned seed)
        : m_random(seed)
    {
    }

    /// Not every one applies.
    Step next(const Network& network) { return next(network, pick(allTransforms())); }

    Step next(const Network& network, const Transform& transform)
    {
        const std::string path = pick(network.outline().nodes()).path;
        const Strings selectors = {".", Selector::escape(path), Selector::escape(path),
                                   '!' + Selector::escape(path), "type:Conv2d,type:Linear"};
        Step step{transform.name, pick(selectors), m_random() % 6 == 0};
        for (const OptionSpec& spec : transform.options) {
            if (spec.form == OptionSpec::Form::Data && m_random() % 2 == 0)
                step.options[spec.name] = fixture("data.npz").toStdString();
            else if (spec.form == OptionSpec::Form::Path)
                step.options[spec.name] = fixture("pt2.pt2").toStdString();
            else if (!spec.choices.empty())
                step.options[spec.name] = pick(spec.choices);
            else if (std::holds_alternative<bool>(spec.initial))
                step.options[spec.name] = m_random() % 4 != 0;
            else if (spec.name == "seed")
                step.options[spec.name] = double(m_random() % 100);
            else if (spec.name == "round_to")
                step.options[spec.name] = 1.0;
            else if (spec.name == "channels")
                step.options[spec.name] = concat(m_random() % 4);
            else if (spec.required)
                step.options[spec.name] = spec.initial;
        }
        return step;
    }

private:
    template <typename Value> const Value& pick(const std::vector<Value>& values)
    {
        return values[m_random() % values.size()];
    }

    std::mt19937 m_random;
};

} // namespace moduscope::test
