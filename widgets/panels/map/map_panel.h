#pragma once

#include "model/inspect/breakdown.h"

#include <QWidget>

class QLabel;

namespace moduscope {

class MapLegend;
class ParameterMap;
struct Commands;
class Document;
class ModuleSelection;
class StepDraft;

/// The parameter map with its breadcrumb, legend and presets.
class MapPanel : public QWidget {
    Q_OBJECT
public:
    MapPanel(Document& document, ModuleSelection& selection, StepDraft& draft,
             const Commands& commands);

private:
    void showNetwork();
    void showSelection();
    void showPlace();
    void choose(const Part& part, bool extends);
    void setTrainable(const Part& part, bool trainable);
    void setAllTrainable(const std::vector<Part>& parts, bool trainable);

    Document& m_document;
    ModuleSelection& m_selection;
    StepDraft& m_draft;
    ParameterMap* m_map;
    QLabel* m_breadcrumb;
    MapLegend* m_legend;
};

} // namespace moduscope
