#pragma once

#include "model/document/layer_study.h"

#include <QString>

#include <optional>
#include <vector>

namespace moduscope {

/// One quantity along execution order, and what it amounts to in words.
struct LayerSeries {
    enum class Measure { Mean, Spread, Zeros, Time, Drift, Gradients, ParameterGradients };
    enum class Style { Line, Bars, Logarithmic };

    struct Point {
        /// The node to select.
        QString path;
        /// The path with its call, or a parameter's name.
        QString name;
        std::optional<double> value;
        /// Drawn on both sides of the value.
        double spread = 0;
        /// The exact values.
        QString details;
        bool hasNonFinite = false;
        /// Only for parameters.
        std::optional<bool> isFrozen;
        /// They follow the details. Few are ever looked at, so they are put into words only then.
        std::optional<Statistics> statistics;

        QString text() const;
    };

    /// A sentence, and the node that it is about.
    struct Remark {
        QString text;
        std::optional<QString> path;
    };

    std::vector<Point> points;
    Style style = Style::Line;
    QString quantity;
    /// Why a point may have no value.
    QString absence;
    Remark verdict;
};

LayerQuestion::Kind kindFor(LayerSeries::Measure measure);

/// `answer` must be of the measure's kind. `network` tells what is frozen by now.
LayerSeries seriesOf(LayerSeries::Measure measure, const LayerAnswer& answer,
                     const Network& network);

/// Where the forward pass first went wrong, or that it did not.
LayerSeries::Remark soundnessOf(const Survey& survey);

} // namespace moduscope
