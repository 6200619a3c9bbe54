#include "widgets/common/flat_style.h"

#include "widgets/common/icons.h"

#include <QDialog>
#include <QPainter>
#include <QPainterPath>
#include <QStyleOption>
#include <array>

namespace moduscope {

namespace {

using Option = QStyleOption;
constexpr double cornerRadius = 4;

bool has(const Option& option, QStyle::StateFlag flag)
{
    return option.state.testFlag(flag);
}

void paintBox(QPainter& painter, const QRectF& rect, const QBrush& fill, const QColor& border,
              double radius = cornerRadius)
{
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(border);
    painter.setBrush(fill);
    painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
    painter.restore();
}

void paintUnderline(QPainter& painter, const QRect& rect, const QBrush& colour, int thickness = 1)
{
    painter.fillRect(rect.left(), rect.bottom() + 1 - thickness, rect.width(), thickness, colour);
}

bool isPrimary(const Option& option, const QWidget* widget)
{
    const auto* button = qstyleoption_cast<const QStyleOptionButton*>(&option);
    const bool isDialogsDefault = button != nullptr
        && button->features.testFlag(QStyleOptionButton::DefaultButton) && widget != nullptr
        && qobject_cast<QDialog*>(widget->window()) != nullptr;
    return has(option, QStyle::State_Enabled)
        && (isDialogsDefault || (widget != nullptr && widget->property("primary").toBool()));
}

QColor borderOf(const Option& option)
{
    return option.palette.color(has(option, QStyle::State_HasFocus) ? QPalette::Link
                                                                    : QPalette::Mid);
}

void paintButton(QPainter& painter, const Option& option, const QWidget* widget)
{
    const QPalette& palette = option.palette;
    const bool isHovered =
        has(option, QStyle::State_MouseOver) && has(option, QStyle::State_Enabled);
    const bool isPressed = has(option, QStyle::State_Sunken);
    const bool showsFocus =
        has(option, QStyle::State_HasFocus) && has(option, QStyle::State_KeyboardFocusChange);
    if (isPrimary(option, widget)) {
        const QColor accent = palette.color(QPalette::Link)
                                  .darker(isPressed       ? 125
                                              : isHovered ? 110
                                                          : 100);
        paintBox(painter, option.rect, accent, accent);
        if (showsFocus)
            paintBox(painter, option.rect.adjusted(2, 2, -2, -2), Qt::NoBrush,
                     palette.color(QPalette::BrightText), 2);
        return;
    }
    const auto* button = qstyleoption_cast<const QStyleOptionButton*>(&option);
    const bool isFlat = has(option, QStyle::State_AutoRaise)
        || (button != nullptr && button->features.testFlag(QStyleOptionButton::Flat));
    const QBrush fill = has(option, QStyle::State_On) ? palette.highlight()
        : isPressed                                   ? palette.mid()
        : isHovered                                   ? palette.midlight()
        : isFlat                                      ? QBrush()
                                                      : palette.button();
    paintBox(painter, option.rect, fill,
             showsFocus   ? palette.color(QPalette::Link)
                 : isFlat ? Qt::transparent
                          : palette.color(QPalette::Mid));
}

void paintIndicator(QPainter& painter, const Option& option, bool isRound)
{
    const QPalette& palette = option.palette;
    const int side = std::min(option.rect.width(), option.rect.height());
    const QRectF box =
        QStyle::alignedRect(option.direction, Qt::AlignCenter, {side, side}, option.rect);
    const bool isOn = has(option, QStyle::State_On);
    const QColor accent =
        palette.color(has(option, QStyle::State_Enabled) ? QPalette::Link : QPalette::Dark);
    const bool isEmpty = !isOn && !has(option, QStyle::State_NoChange);
    paintBox(painter, box, isOn ? accent : palette.base(),
             isEmpty ? palette.color(QPalette::Dark) : accent, isRound ? side / 2.0 : 3);
    const auto at = [&box, side](double x, double y) {
        return box.topLeft() + QPointF(x, y) * side;
    };
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(isOn ? palette.color(QPalette::BrightText) : accent,
                        isRound ? side / 2.5 : side / 7.0, Qt::SolidLine, Qt::RoundCap,
                        Qt::RoundJoin));
    if (isOn && isRound)
        painter.drawPoint(box.center());
    else if (isOn)
        painter.drawPolyline(QPolygonF({at(0.26, 0.52), at(0.44, 0.7), at(0.75, 0.32)}));
    else if (!isEmpty)
        painter.drawLine(at(0.3, 0.5), at(0.7, 0.5));
    painter.restore();
}

void paintChevron(QPainter& painter, const Option& option, const QRect& area, const char* name,
                  int side)
{
    icon(name, QPalette::PlaceholderText)
        .paint(&painter, QStyle::alignedRect(option.direction, Qt::AlignCenter, {side, side}, area),
               Qt::AlignCenter,
               has(option, QStyle::State_Enabled) ? QIcon::Normal : QIcon::Disabled);
}

constexpr int toolPadding = 8;
constexpr int toolGap = 6;
constexpr int chevronRoom = 13;

/// Empty for a button that shows just its icon.
QString textOf(const QStyleOptionToolButton& button)
{
    return button.toolButtonStyle == Qt::ToolButtonIconOnly && !button.icon.isNull() ? QString()
                                                                                     : button.text;
}

/// Of its icon, its text and the mark of its menu.
int contentWidthOf(const QStyleOptionToolButton& button)
{
    const int iconWidth = button.icon.isNull() ? 0 : button.iconSize.width();
    const int textWidth = button.fontMetrics.size(Qt::TextHideMnemonic, textOf(button)).width();
    return iconWidth + textWidth + (iconWidth > 0 && textWidth > 0 ? toolGap : 0)
        + (button.features.testFlag(QStyleOptionToolButton::HasMenu) ? chevronRoom : 0);
}

void paintToolButton(QPainter& painter, const QStyleOptionToolButton& button, const QWidget* widget)
{
    if (button.arrowType != Qt::NoArrow) { // it scrolls a tab bar, and covers the tabs
        constexpr std::array names = {"chevron-up", "chevron-down", "chevron-left",
                                      "chevron-right"};
        painter.fillRect(button.rect, button.palette.base());
        paintChevron(painter, button, button.rect, names.at(button.arrowType - Qt::UpArrow), 11);
        return;
    }
    paintButton(painter, button, widget);
    QRect rest = QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter,
                                     {contentWidthOf(button), button.rect.height()}, button.rect);
    if (!button.icon.isNull()) {
        button.icon.paint(&painter,
                          QStyle::alignedRect(Qt::LeftToRight, Qt::AlignLeft | Qt::AlignVCenter,
                                              button.iconSize, rest),
                          Qt::AlignCenter,
                          has(button, QStyle::State_Enabled) ? QIcon::Normal : QIcon::Disabled);
        rest.adjust(button.iconSize.width() + toolGap, 0, 0, 0);
    }
    painter.setPen(button.palette.color(isPrimary(button, widget) ? QPalette::BrightText
                                                                  : QPalette::ButtonText));
    painter.drawText(rest, Qt::AlignVCenter | Qt::TextHideMnemonic, textOf(button));
    if (button.features.testFlag(QStyleOptionToolButton::HasMenu))
        paintChevron(painter, button, {rest.right() - 8, rest.top() + 1, 9, rest.height()},
                     "chevron-down", 9);
}

template <typename Derived>
Derived recoloured(const Option* option, QPalette::ColorRole role, QPalette::ColorRole from)
{
    Derived copy = *static_cast<const Derived*>(option);
    copy.palette.setColor(role, option->palette.color(from));
    return copy;
}

} // namespace

FlatStyle::FlatStyle()
    : QProxyStyle("Fusion")
{
}

void FlatStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option,
                              QPainter* painter, const QWidget* widget) const
{
    switch (element) {
    case PE_PanelButtonCommand:
    case PE_PanelButtonTool:
        return paintButton(*painter, *option, widget);
    case PE_FrameLineEdit:
        return paintBox(*painter, option->rect, Qt::NoBrush, borderOf(*option), 3);
    case PE_Frame:
    case PE_FrameTabWidget:
        return paintBox(*painter, option->rect, Qt::NoBrush,
                        option->palette.color(QPalette::Midlight), 0);
    case PE_FrameTabBarBase:
        return paintUnderline(*painter, option->rect, option->palette.midlight());
    case PE_IndicatorCheckBox:
    case PE_IndicatorRadioButton:
        return paintIndicator(*painter, *option, element == PE_IndicatorRadioButton);
    case PE_IndicatorBranch:
        if (has(*option, State_Children))
            paintChevron(*painter, *option, option->rect,
                         has(*option, State_Open) ? "chevron-down" : "chevron-right", 11);
        return;
    case PE_IndicatorToolBarSeparator:
        return painter->fillRect(option->rect.center().x(), option->rect.top() + 5, 1,
                                 option->rect.height() - 10, option->palette.mid());
    case PE_FrameFocusRect:
        // Buttons show the focus by their border.
        if (has(*option, State_KeyboardFocusChange)
            && (widget == nullptr
                || !(widget->inherits("QPushButton") || widget->inherits("QToolButton"))))
            paintBox(*painter, option->rect, Qt::NoBrush, option->palette.color(QPalette::Link), 2);
        return;
    case PE_IndicatorDockWidgetResizeHandle:
    case PE_FrameStatusBarItem:
        return;
    default:
        QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
}

void FlatStyle::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                            const QWidget* widget) const
{
    const auto drawAs = [&](const auto& changed) {
        QProxyStyle::drawControl(element, &changed, painter, widget);
    };
    const QPalette::ColorRole ink =
        isPrimary(*option, widget) ? QPalette::BrightText : QPalette::ButtonText;
    switch (element) {
    case CE_PushButtonBevel:
        paintButton(*painter, *option, widget);
        if (static_cast<const QStyleOptionButton*>(option)->features.testFlag(
                QStyleOptionButton::HasMenu))
            paintChevron(*painter, *option,
                         option->rect.adjusted(option->rect.width() - 22, 0, 0, 0), "chevron-down",
                         9);
        return;
    case CE_PushButtonLabel:
        return drawAs(recoloured<QStyleOptionButton>(option, QPalette::ButtonText, ink));

    case CE_TabBarTabShape:
        if (has(*option, State_Selected) || has(*option, State_MouseOver))
            paintUnderline(
                *painter, option->rect.adjusted(4, 0, -4, 0),
                has(*option, State_Selected) ? option->palette.link() : option->palette.mid(), 2);
        return;
    case CE_TabBarTabLabel:
        return drawAs(recoloured<QStyleOptionTab>(
            option, QPalette::WindowText,
            has(*option, State_Selected) ? QPalette::WindowText : QPalette::PlaceholderText));
    case CE_HeaderLabel:
        return drawAs(recoloured<QStyleOptionHeader>(option, QPalette::ButtonText,
                                                     QPalette::PlaceholderText));
    case CE_HeaderSection:
    case CE_HeaderEmptyArea:
        painter->fillRect(option->rect, option->palette.base());
        return paintUnderline(*painter, option->rect, option->palette.midlight());
    case CE_ProgressBarContents:
        return drawAs(
            recoloured<QStyleOptionProgressBar>(option, QPalette::Highlight, QPalette::Link));
    case CE_MenuBarItem: {
        const bool isOpen = has(*option, State_Selected);
        paintBox(*painter, option->rect, isOpen ? option->palette.midlight() : QBrush(),
                 Qt::transparent);
        // NOLINTNEXTLINE(bugprone-parent-virtual-call)
        return QCommonStyle::drawControl(element, option, painter, widget);
    }
    case CE_MenuBarEmptyArea:
    case CE_ToolBar:
    case CE_Splitter:
        return;
    default:
        drawAs(*option);
    }
}

void FlatStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option,
                                   QPainter* painter, const QWidget* widget) const
{
    const auto rectOf = [&](SubControl part) {
        return subControlRect(control, option, part, widget);
    };
    if (control == CC_ScrollBar) {
        painter->fillRect(option->rect, option->palette.base());
        const QBrush& fill =
            has(*option, State_MouseOver) ? option->palette.dark() : option->palette.mid();
        paintBox(*painter, rectOf(SC_ScrollBarSlider).adjusted(2, 2, -2, -2), fill, fill.color(),
                 3);
    } else if (control == CC_SpinBox) {
        paintBox(*painter, option->rect, option->palette.base(), borderOf(*option), 3);
        paintChevron(*painter, *option, rectOf(SC_SpinBoxUp), "chevron-up", 8);
        paintChevron(*painter, *option, rectOf(SC_SpinBoxDown), "chevron-down", 8);
    } else if (control == CC_ComboBox) {
        const bool isEditable = static_cast<const QStyleOptionComboBox*>(option)->editable;
        paintBox(*painter, option->rect,
                 isEditable ? option->palette.base() : option->palette.button(), borderOf(*option));
        paintChevron(*painter, *option, rectOf(SC_ComboBoxArrow), "chevron-down", 9);
    } else if (control == CC_Slider) {
        const QRect groove = rectOf(SC_SliderGroove);
        const QRect handle = rectOf(SC_SliderHandle);
        painter->fillRect(groove.left(), handle.center().y() - 1, groove.width(), 3,
                          option->palette.mid());
        paintBox(
            *painter, handle.adjusted(1, 1, -1, -1), option->palette.link(),
            option->palette.color(has(*option, State_HasFocus) ? QPalette::Text : QPalette::Link),
            handle.width() / 2.0);
    } else if (const auto* button = qstyleoption_cast<const QStyleOptionToolButton*>(option);
               control == CC_ToolButton && button != nullptr) {
        paintToolButton(*painter, *button, widget);
    } else {
        QProxyStyle::drawComplexControl(control, option, painter, widget);
    }
}

int FlatStyle::pixelMetric(PixelMetric metric, const QStyleOption* option,
                           const QWidget* widget) const
{
    switch (metric) {
    case PM_LayoutLeftMargin:
    case PM_LayoutTopMargin:
    case PM_LayoutRightMargin:
    case PM_LayoutBottomMargin:
        return widget != nullptr && widget->isWindow() ? 14 : 8;
    case PM_DockWidgetSeparatorExtent:
    case PM_SplitterWidth:
    case PM_ToolBarItemSpacing:
        return 4;
    case PM_ScrollBarExtent:
        return 11;
    case PM_ToolBarIconSize:
        return 16;
    case PM_TabBarTabHSpace:
        return 20;
    case PM_TabBarBaseHeight:
    case PM_TabBarBaseOverlap:
        return 1;
    default:
        return QProxyStyle::pixelMetric(metric, option, widget);
    }
}

int FlatStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                         QStyleHintReturn* data) const
{
    if (hint == SH_DialogButtonBox_ButtonsHaveIcons || hint == SH_EtchDisabledText)
        return 0;
    return QProxyStyle::styleHint(hint, option, widget, data);
}

QSize FlatStyle::sizeFromContents(ContentsType type, const QStyleOption* option,
                                  const QSize& contents, const QWidget* widget) const
{
    QSize size = QProxyStyle::sizeFromContents(type, option, contents, widget);
    const auto* button = qstyleoption_cast<const QStyleOptionToolButton*>(option);
    if (type == CT_ToolButton && button != nullptr)
        size.setWidth(contentWidthOf(*button) + (textOf(*button).isEmpty() ? 10 : 2 * toolPadding));
    if (type == CT_PushButton)
        size.rwidth() += 8;
    // Controls in one row have one height.
    if (type == CT_PushButton || type == CT_ToolButton || type == CT_LineEdit || type == CT_ComboBox
        || type == CT_SpinBox)
        size.setHeight(std::max(size.height(), option->fontMetrics.height() + 11));
    return size;
}

} // namespace moduscope
