#pragma once

#include <QList>
#include <QString>

#include <functional>

class QAction;
class QMenu;

namespace moduscope {

/// The window's commands that panels offer too, as buttons or in their context menus.
struct Commands {
    QAction* open = nullptr;
    QAction* import = nullptr;
    QAction* architecture = nullptr;
    QAction* openImages = nullptr;
    QAction* openData = nullptr;
    QAction* dataSettings = nullptr;
    QAction* openPredictions = nullptr;
    QAction* openInput = nullptr;
    QAction* compareWeights = nullptr;
    QAction* applyRecipe = nullptr;
    QAction* saveRecipe = nullptr;
    QAction* evaluate = nullptr;
    QAction* previousSample = nullptr;
    QAction* nextSample = nullptr;
    QAction* gradCam = nullptr;
    QAction* wordSaliency = nullptr;
    QMenu* presets = nullptr;
    QMenu* transforms = nullptr;
    QMenu* results = nullptr;

    /// The two ways to open data, with the one that suits the model first.
    std::function<QList<QAction*>()> dataOffers;
    /// Brings the panel with this id to the front, and gives it the keyboard.
    std::function<void(const QString& id)> reveal;
    /// Opens another network of the same file.
    std::function<void(const QString& key)> openKey;
};

} // namespace moduscope
